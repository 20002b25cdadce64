"""How many threads a model can keep busy."""

import os


def usable_cores() -> int:
    """The cores that this process may run on, which can be fewer than the machine has."""
    affinity = getattr(os, "sched_getaffinity", None)  # macOS and Windows lack it.
    return len(affinity(0)) if affinity else os.cpu_count() or 1
