"""Adding up what model calls took."""

from collections.abc import Iterable

from host_shim.api import Usage


def total_usage(usages: Iterable[Usage | None]) -> Usage | None:
    known = [usage for usage in usages if usage]
    if not known:
        return None
    costs = [usage.cost for usage in known if usage.cost is not None]
    return Usage(
        sum(usage.input_tokens for usage in known),
        sum(usage.output_tokens for usage in known),
        sum(costs) if costs else None,
    )
