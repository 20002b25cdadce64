"""For commands that stay running: warming up in the background, and stopping in order."""

from collections.abc import Awaitable, Callable

import anyio

from voice_assistant.app.runtime import Runtime
from voice_assistant.app.terminal import complain
from voice_assistant.errors import VoiceAssistantError


async def warm_up(runtime: Runtime) -> None:
    """A model that cannot be had is told, and stops nothing: each part has its fallback."""
    try:
        await runtime.warm()
    except VoiceAssistantError as error:
        complain(str(error))


async def stop_in_order(work: Callable[[anyio.Event], Awaitable[None]]) -> None:
    """Turn cancellation into an event for `work`.

    Cancellation would reach the host and its clients all at once, and the log would close before
    a client's last words were in it.
    """
    stop = anyio.Event()

    async def shielded() -> None:
        with anyio.CancelScope(shield=True):
            await work(stop)
        stop.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(shielded)
        try:
            await stop.wait()
        finally:
            stop.set()
