"""A clock that moves only when a test moves it."""

import asyncio
import heapq
import itertools
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import anyio

_T = TypeVar("_T")


async def settle() -> None:
    """Let every task run until all are waiting. Work in threads is not waited for."""
    loop: Any = asyncio.get_running_loop()
    await asyncio.sleep(0)
    while loop._ready:  # noqa: ASYNC110 - asyncio has no event for being idle
        await asyncio.sleep(0)


async def until(condition: Callable[[], _T], seconds: float = 30) -> _T:
    """Wait for something that a thread or another process does. The limit only stops a hang."""
    with anyio.fail_after(seconds):
        while not (value := condition()):  # noqa: ASYNC110 - the condition may be anything
            await anyio.sleep(0.005)
    return value


class VirtualClock:
    """Implements `host_shim.api.Clock`."""

    def __init__(self, now: float = 1_800_000_000.0) -> None:
        self.settle: Callable[[], Awaitable[None]] = settle
        """Runs between the steps of `advance`. Replace it to wait for threads too."""
        self._now = now
        self._sleepers: list[tuple[float, int, anyio.Event]] = []
        self._order = itertools.count()

    def now(self) -> float:
        return self._now

    async def sleep(self, seconds: float) -> None:
        if seconds <= 0:
            return await anyio.lowlevel.checkpoint()
        woken = anyio.Event()
        heapq.heappush(self._sleepers, (self._now + seconds, next(self._order), woken))
        return await woken.wait()

    async def advance(self, seconds: float) -> None:
        """Move on, waking each sleeper at its own time and letting it run."""
        target = self._now + seconds
        await self.settle()
        while self._sleepers and self._sleepers[0][0] <= target:
            self._now, _, woken = heapq.heappop(self._sleepers)
            woken.set()
            await self.settle()
        self._now = target
