"""Which sessions a person can talk in."""

from host_shim.session import SESSION_ID
from host_shim.stores import Store
from voice_assistant.errors import BadInputError


async def check_is_conversation(store: Store, session_id: str) -> None:
    """A task's session is its agent's alone. An id that is new passes."""
    info = await store.info(session_id) if SESSION_ID.fullmatch(session_id) else None
    if info and info.parent:
        raise BadInputError(f"{session_id} is a task session of {info.parent}. Open that.")
