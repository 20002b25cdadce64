"""Score the local router on TSV files with the columns state, utterance and actions.

python benchmarks/routing.py tests/routing/*.tsv [--rules-only] [--misses]
"""

import argparse
import csv
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import anyio

from host_shim.clock import SystemClock
from voice_assistant.routing import Action, Decision, Router, RoutingRequest, Situation
from voice_assistant.routing.embedder import MiniLM
from voice_assistant.routing.local import LocalRouter
from voice_assistant.routing.pipeline import decide


@dataclass(frozen=True)
class Outcome:
    request: RoutingRequest
    accepted: list[str]
    decision: Decision
    seconds: float

    @property
    def right(self) -> bool:
        return self.decision.action in self.accepted

    @property
    def harmful(self) -> bool:
        return not self.right and self.decision.action in ("cancel", "approve")


def read_cases(path: Path) -> list[tuple[RoutingRequest, list[str]]]:
    cases = []
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    rows = csv.DictReader(lines, delimiter="\t", restval="")
    if not {"state", "utterance", "actions"} <= set(rows.fieldnames or ()):
        raise ValueError("line 1 must name the tab-separated columns state, utterance and actions")
    for row in rows:
        state, accepted = row["state"].strip(), row["actions"].replace(",", " ").split()
        if not (state or accepted):
            continue
        if state not in get_args(Situation) or not set() < set(accepted) <= set(get_args(Action)):
            raise ValueError(f"line {rows.line_num} has an unknown state or action")
        cases.append((RoutingRequest(row["utterance"], state), accepted))
    if not cases:
        raise ValueError("it has no cases")
    return cases


async def score(path: Path, router: Router) -> list[Outcome]:
    outcomes = []
    for request, accepted in read_cases(path):
        start = time.perf_counter()
        decision = await decide(request, frontend=None, local=router, clock=SystemClock())
        outcomes.append(Outcome(request, accepted, decision, time.perf_counter() - start))
    return outcomes


def report(path: Path, outcomes: list[Outcome], *, misses: bool) -> None:
    right = sum(outcome.right for outcome in outcomes)
    asked = sum(not each.right and each.decision.action == "clarify" for each in outcomes)
    times = [outcome.seconds * 1000 for outcome in outcomes]
    print(
        f"{path.name}: {right}/{len(outcomes)} right ({right / len(outcomes):.1%}), "
        f"{asked} misses are questions, "
        f"{sum(outcome.harmful for outcome in outcomes)} wrong cancels or approvals; "
        f"median {statistics.median(times):.1f} ms, slowest {max(times):.0f} ms"
    )
    for each in outcomes:
        if misses and not each.right:
            request, decision = each.request, each.decision
            print(f"  {request.state}: {request.text} -> {decision.action} ({decision.reason})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rules-only", action="store_true", help="route without the embedder")
    parser.add_argument("--misses", action="store_true", help="list each wrong decision")
    options = parser.parse_args()
    router = LocalRouter(None if options.rules_only else MiniLM())
    for path in options.files:
        try:
            report(path, anyio.run(score, path, router), misses=options.misses)
        except (OSError, ValueError) as error:
            sys.exit(f"{path}: {error}")


if __name__ == "__main__":
    main()
