"""How many false rewrites the fact check stops, how many true ones it passes, and its delay.

Run from the repository's root: `python -m benchmarks.factcheck [--rules] [--misses] [SET ...]`,
or `python -m benchmarks.factcheck --first-audio`.
"""

import argparse
import tempfile
import threading
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

import anyio

from benchmarks.sessions import FirstAudio, host_with
from benchmarks.timing import compare
from host_shim.clock import SystemClock
from tests.factcheck.corpus import FOLDER, load
from tests.model_server import ModelServer, Reply
from voice_assistant import VoicePlugin
from voice_assistant.factcheck import FactCheck
from voice_assistant.factcheck.deberta import Deberta
from voice_assistant.models import ModelRewriter, build_model
from voice_assistant.speaking.speakable import speakable
from voice_assistant.speaking.voices import build_voice
from voice_assistant.testing import Report, ScriptedAgent

WORDS_PER_SECOND = 60


def share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "-"


def score(name: str, judge: Deberta | None, show_misses: bool) -> None:
    """A verdict is an objection's text, or a list of omissions."""
    verdicts = [(pair, pair.verdict(judge)) for pair in load(name)]
    true, false = ([v for pair, v in verdicts if pair.true == label] for label in (True, False))
    print(
        f"{name}: false stopped {share([isinstance(v, str) for v in false])},"
        f" stopped or amended {share([bool(v) for v in false])};"
        f" true passed {share([isinstance(v, list) for v in true])},"
        f" with nothing added {share([not v for v in true])}"
    )
    for pair, verdict in verdicts:
        if show_misses and (verdict if pair.true else isinstance(verdict, list)):
            print(f"  {pair.rewrite!r}\n    -> {verdict or 'passed'}")


def paced(text: str, delay: float) -> Reply:
    chunks: list[str | threading.Event] = []
    for at, word in enumerate(text.split()):
        due = threading.Event()
        threading.Timer(delay + at / WORDS_PER_SECOND, due.set).start()
        chunks += [due, f"{word} "]
    return Reply(chunks)


def opens_well(pair, judge: Deberta | None) -> bool:
    check = FactCheck(pair.detail, pair.type, pair.request, judge=judge)
    return check.objection(speakable(pair.rewrite, "en")[0]) is None


async def first_audio(judge: Deberta, delay: float, folder: Path) -> None:
    """From a report to its first audio, with the judge and without, in turns. Real Piper."""
    pairs = [pair for pair in load("tuning_4") + load("tuning_5") if pair.true]
    # One rewrite of each report, whose first sentence both checks pass: they voice the same words.
    pairs = {pair.detail: pair for pair in pairs if opens_well(pair, None)}.values()
    pairs = [pair for pair in pairs if opens_well(pair, judge)]
    voice = build_voice("piper", clock=SystemClock())
    await voice.synthesize("Warm up.")
    rewrites, agent = [], ScriptedAgent()
    waits: dict[Deberta | None, list[float]] = {judge: [], None: []}
    async with AsyncExitStack() as stack:
        server = stack.enter_context(ModelServer(lambda _: paced(rewrites[-1], delay)))
        model = build_model("ollama:any", base_url=server.openai_url)
        speakers = {}
        for each in waits:
            plugin = VoicePlugin(rewriter=ModelRewriter(model), voice=voice, judge=each)
            await stack.enter_async_context(host_with(folder / f"{bool(each)}.db", plugin, agent))
            speakers[each] = FirstAudio()
            await stack.enter_async_context(speakers[each].attach(plugin))
        for pair in pairs:
            rewrites.append(pair.rewrite)
            for each, speaker in speakers.items():
                speaker.sent.clear()
                agent.queue(Report("result", pair.detail))
                began = time.perf_counter()
                await speaker.voice.realtime_delegation(pair.request)
                await speaker.voice.settled()
                waits[each].append(1000 * (min(speaker.sent.values())[0] - began))
    what = f"First audio of {len(pairs)} reports, the model's first word after {delay:g} s"
    compare(what, median(waits[judge]), median(waits[None]))
    ratios = sorted(a / b for a, b in zip(waits[judge], waits[None], strict=True))
    high = ratios[len(ratios) * 9 // 10]
    print(f"  Report by report: median {median(ratios):.2f}×, p90 {high:.2f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    tuning = sorted(path.stem for path in FOLDER.glob("tuning*.toml"))
    parser.add_argument("sets", nargs="*", default=tuning, help="names, or paths of TOML files")
    parser.add_argument("--rules", action="store_true", help="score without the model")
    parser.add_argument("--misses", action="store_true", help="print each wrong verdict")
    parser.add_argument("--first-audio", action="store_true", help="measure the delay instead")
    parser.add_argument("--delay", type=float, default=0.3, help="the rewrite model's, in seconds")
    arguments = parser.parse_args()
    deberta = Deberta()
    if not arguments.rules:
        deberta.load()
    if arguments.first_audio:
        with tempfile.TemporaryDirectory() as scratch:
            anyio.run(first_audio, deberta, arguments.delay, Path(scratch))
    else:
        for chosen in arguments.sets:
            score(chosen, None if arguments.rules else deberta, arguments.misses)
