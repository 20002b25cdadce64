"""Runs work that is better with the embedder, and must not wait long for it."""

from collections.abc import Callable
from typing import TypeVar

import anyio

from host_shim.api import Embedder
from voice_assistant.errors import ModelError
from voice_assistant.log.conversation import Conversation
from voice_assistant.util.deadline import deadline

_T = TypeVar("_T")
_SECONDS = 5


async def with_embedder(
    conversation: Conversation, embedder: Embedder | None, work: Callable[[Embedder | None], _T]
) -> _T:
    """In a thread. If the embedder fails, or is still downloading, it is done without one."""
    if embedder:
        try:
            with deadline(conversation.clock, _SECONDS):
                return await anyio.to_thread.run_sync(work, embedder, abandon_on_cancel=True)
        except ModelError as error:
            conversation.logger.info(str(error))
    return await anyio.to_thread.run_sync(work, None)
