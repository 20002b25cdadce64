"""Stopping in order on Ctrl-C, SIGTERM and SIGHUP."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable

import anyio

from voice_assistant.errors import VoiceAssistantError

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def run_until_signal(work: Callable[[], Awaitable[int | None]], *, expected: bool) -> int | None:
    """The first signal cancels `work`, which then cleans up. A second ends the process."""

    async def run() -> int | None:
        loop, scope = asyncio.get_running_loop(), anyio.CancelScope()

        def stop(*_: object) -> None:
            if scope.cancel_called:
                os._exit(1)
            loop.call_soon_threadsafe(scope.cancel)

        # One that is ignored stays so: that is how nohup works.
        wanted = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        earlier = {number: signal.signal(number, stop) for number in wanted}
        try:
            with scope:
                return await work()
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
        if not expected:
            raise VoiceAssistantError("Interrupted.")
        return 0

    try:
        return anyio.run(run)
    except ExceptionGroup as group:
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__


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
