"""How long briefs take in the real Piper voice, and how much of what must be heard they hold.

Run from the repository's root: `python -m benchmarks.briefs [--misses] [--full] FILE`.

FILE has one JSON object a line: `detail`, and `must_hear`, a list of `{"kind": ..., "any": [...]}`.
An item is heard if the brief has the words of any of its phrases, in a row. The kinds "question"
and "option" also score `Outline.question`. `name`, `source`, `type` and `request` are optional.
"""

import argparse
import asyncio
import json
import statistics
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from voice_assistant.briefing import Outline, brief, prepare
from voice_assistant.routing.embedder import MiniLM
from voice_assistant.speaking.piper import PiperVoice
from voice_assistant.speaking.speakable import speakable
from voice_assistant.text.words import contains, words

MORE_SECONDS = 1.5
"""For the words that say there is more."""
LIMIT_SECONDS = 25
VOICE = PiperVoice()


@dataclass
class Result:
    report: dict
    sentences: list[str]
    seconds: float
    missed: list[dict]
    question_right: bool


@cache
def seconds(sentence: str) -> float:
    return asyncio.run(VOICE.synthesize(sentence)).seconds


def is_heard(item: dict, sentences: list[str]) -> bool:
    said = words(" ".join(sentences))
    return any(contains(said, words(" ".join(speakable(phrase)))) for phrase in item["any"])


def run(report: dict, embedder: MiniLM | None) -> Result:
    detail, items = report["detail"], report["must_hear"]
    made = brief(detail, report.get("type", "result"), report.get("request", ""), "en", embedder)
    asked = [item for item in items if item["kind"] in ("question", "option")]
    question = Outline(detail).question()
    return Result(
        report,
        made.sentences,
        sum(map(seconds, made.sentences)) + MORE_SECONDS * (not made.whole),
        [item for item in items if not is_heard(item, made.sentences)],
        all(is_heard(item, question) for item in asked) if asked else not question,
    )


def share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "-"


def summarize(title: str, results: list[Result]) -> None:
    times = [result.seconds for result in results]
    heard, right = defaultdict(list), defaultdict(list)
    for result in results:
        items = result.report["must_hear"]
        right[any(item["kind"] == "question" for item in items)].append(result.question_right)
        for item in items:
            for kind in ("all", item["kind"]):
                heard[kind].append(item not in result.missed)
    size = statistics.median(len(result.report["detail"].split()) for result in results)
    print(
        f"{title}: {len(results)} reports, median {size:.0f} words\n"
        f"  brief: median {statistics.median(times):.1f} s, longest {max(times):.1f} s,"
        f" within {LIMIT_SECONDS} s {share([each <= LIMIT_SECONDS for each in times])}\n"
        f"  heard: {', '.join(f'{kind} {share(hits)}' for kind, hits in sorted(heard.items()))}\n"
        f"  question(): right if one is asked {share(right[True])}, if none {share(right[False])}"
    )


def show(result: Result) -> None:
    print(f"{result.report.get('name', '')} {result.seconds:.0f} s: {' '.join(result.sentences)}")
    for item in result.missed:
        print(f"    missed {item['kind']}: {item['any'][0]}")
    if not result.question_right:
        print(f"    wrong question: {Outline(result.report['detail']).question()}")


def ideal_seconds(report: dict) -> float:
    """Of the shortest whole sentence for each item, and nothing else."""
    said = [sentence for section in Outline(report["detail"]).sections for sentence in section]
    holders = ([s for s in said if is_heard(item, [s])] for item in report["must_hear"])
    return sum(map(seconds, {min(found, key=len) for found in holders if found})) + MORE_SECONDS


def cost(reports: list[dict], embedder: MiniLM) -> None:
    text = "\n\n".join(report["detail"] for report in reports)
    huge = (text * (2**20 // len(text) + 1))[: 2**20]
    start = time.process_time()
    speakable(huge)
    middle = time.process_time()
    brief(huge, "result", embedder=embedder)
    taken = time.process_time() - middle
    print(f"1 MiB: {taken:.1f} s, {taken / (middle - start):.1f}x the cost of making it speakable")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each brief and what it lacks")
    parser.add_argument("--full", action="store_true", help="also time whole reports, and 1 MiB")
    arguments = parser.parse_args()
    reports = [json.loads(line) for line in arguments.file.read_text("utf-8").splitlines()]
    model = MiniLM()
    prepare(model)
    for name, embedder in (("MiniLM", model), ("no embedder", None)):
        results = [run(report, embedder) for report in reports]
        for result in results if arguments.misses and embedder else []:
            show(result)
        summarize(name, results)
        for source in sorted({report["source"] for report in reports if "source" in report}):
            summarize(f"{name}, {source}", [r for r in results if r.report.get("source") == source])
    if arguments.full:
        whole = [sum(map(seconds, speakable(report["detail"]))) for report in reports]
        print(f"whole reports: median {statistics.median(whole):.0f} s")
        ideal = list(map(ideal_seconds, reports))
        within = share([each <= LIMIT_SECONDS for each in ideal])
        print(f"labelled sentences: median {statistics.median(ideal):.1f} s, in the limit {within}")
        cost(reports, model)


if __name__ == "__main__":
    main()
