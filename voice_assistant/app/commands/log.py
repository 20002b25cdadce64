"""`log`: one session, read without owning it."""

from contextlib import aclosing
from typing import Annotated

import msgspec
import typer

from host_shim.api import Event
from host_shim.session import EventTypes
from host_shim.stores.sqlite import SqliteStore
from voice_assistant.app import terminal
from voice_assistant.app.inputs import session_argument
from voice_assistant.app.options import Json, command
from voice_assistant.app.settings import Settings
from voice_assistant.app.transcript import Transcript
from voice_assistant.events import EVENT_TYPES


@command("Place")
async def log(
    settings: Settings,
    session: Annotated[str, typer.Argument(metavar="ID", help="A conversation or task session.")],
    as_json: Json = False,
) -> None:
    """Show what was said and done in a session."""
    async with aclosing(SqliteStore(settings.store_path)) as store:
        rows = await store.read(session_argument(session))
    if as_json:
        for kind, seq, time, data, ignorable in rows:
            event = Event(kind, seq, time, msgspec.Raw(data), bool(ignorable))
            terminal.show_json(msgspec.json.encode(event))
        return
    transcript = Transcript(settings.language, history=True)
    # A reader acts on nothing, so to it every unknown type is ignorable.
    for event in EventTypes(EVENT_TYPES).decode(session, [(*row[:4], True) for row in rows]):
        transcript.add(event)
    transcript.show_unheard()
