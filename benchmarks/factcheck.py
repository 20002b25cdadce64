"""How many false rewrites the fact check stops, and how many true ones it passes unchanged.

Run from the repository's root: `python -m benchmarks.factcheck [--misses] [SET ...]`.
"""

import argparse
import time

from tests.factcheck.corpus import FOLDER, load
from voice_assistant.speaking.speakable import speakable


def share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "-"


def score(name: str, show_misses: bool) -> None:
    verdicts = [(pair, pair.verdict()) for pair in load(name)]
    for source in ("all", "written", "small_model"):
        chosen = [(pair, verdict) for pair, verdict in verdicts if source in ("all", pair.source)]
        false = [verdict for pair, verdict in chosen if not pair.true]
        print(
            f"{name:10} {source:12} false stopped {share([bool(v) for v in false]):15}"
            f" by an objection {share([isinstance(v, str) for v in false]):15}"
            f" true passed {share([not v for pair, v in chosen if pair.true])}"
        )
    for pair, verdict in verdicts:
        if show_misses and pair.true == bool(verdict):
            print(f"  {pair.rewrite!r}\n    -> {verdict or 'passed'}")


def cost(name: str) -> None:
    pairs = load(name)
    start = time.perf_counter()
    for pair in pairs:
        speakable(pair.detail, pair.language)
        speakable(pair.rewrite, pair.language)
    middle = time.perf_counter()
    for pair in pairs:
        pair.verdict()
    checking = time.perf_counter() - middle
    ratio, each = checking / (middle - start), 1000 * checking / len(pairs)
    print(f"{name:10} {each:.1f} ms a pair, {ratio:.1f}x the cost of making both texts speakable")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=sorted(p.stem for p in FOLDER.glob("*.toml")))
    parser.add_argument("--misses", action="store_true", help="print each wrong verdict")
    arguments = parser.parse_args()
    for chosen_set in arguments.sets:
        score(chosen_set, arguments.misses)
        cost(chosen_set)
