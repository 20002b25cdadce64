"""A clock that moves only when a test moves it."""

import asyncio
import heapq
import itertools

import anyio


async def settle():
    """Let every task run until all are waiting. Work in threads is not waited for."""
    loop = asyncio.get_running_loop()
    await asyncio.sleep(0)
    while loop._ready:
        await asyncio.sleep(0)


async def until(condition, seconds=30):
    """Wait for something that a thread or another process does. The limit only stops a hang."""
    with anyio.fail_after(seconds):
        while not (value := condition()):
            await anyio.sleep(0.005)
    return value


class VirtualClock:
    def __init__(self, now=1_800_000_000.0):
        self.settle = settle
        self._now = now
        self._sleepers = []
        self._order = itertools.count()

    def now(self):
        return self._now

    async def sleep(self, seconds):
        if seconds <= 0:
            return await anyio.lowlevel.checkpoint()
        woken = anyio.Event()
        heapq.heappush(self._sleepers, (self._now + seconds, next(self._order), woken))
        return await woken.wait()

    async def advance(self, seconds):
        """Move on, waking each sleeper at its own time and letting it run."""
        target = self._now + seconds
        await self.settle()
        while self._sleepers and self._sleepers[0][0] <= target:
            self._now, _, woken = heapq.heappop(self._sleepers)
            woken.set()
            await self.settle()
        self._now = target
