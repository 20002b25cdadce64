"""Deadlines on the injected clock."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from host_shim.api import Clock


@contextmanager
def deadline(clock: Clock, seconds: float) -> Iterator[anyio.CancelScope]:
    """`anyio.move_on_after`, timed by `clock`. The scope's `cancelled_caught` tells of expiry."""
    scope = anyio.CancelScope()
    due = clock.now() + seconds

    async def expire() -> None:
        await clock.sleep(due - clock.now())
        scope.cancel()

    # A bare task, as a task group would wrap the body's exceptions in a group.
    timer = asyncio.create_task(expire())
    try:
        with scope:
            yield scope
    finally:
        timer.cancel()
