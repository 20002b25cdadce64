"""Timing for the benchmarks that compare two things in one run."""

import time
from collections.abc import Awaitable, Callable
from statistics import median


async def medians(*works: Callable[[], Awaitable[object]], rounds: int) -> list[float]:
    """Each one's milliseconds. They take turns, so that drift hits all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            await work()
            taken.append(1000 * (time.perf_counter() - start))
    return [median(taken) for taken in times]


def compare(what: str, measured: float, base: float) -> None:
    print(f"{what}: {measured:.1f} ms against {base:.1f} ms, {measured / base:.2f}×")
