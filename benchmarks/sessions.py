"""A very long session, a very full store, and a report's way to its first audio."""

import random
import tempfile
import time
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median

import anyio

from benchmarks.timing import compare, medians
from host_shim import AgentOptions, open_archive, open_host
from host_shim.clock import SystemClock
from host_shim.event_types import EventTypes
from host_shim.plugins import load_plugins
from host_shim.stores import SessionCopy, open_store
from tests.factcheck.corpus import load
from voice_assistant import Sentence, VoicePlugin
from voice_assistant.events import UtteranceEnd
from voice_assistant.speaking.voices import build_voice
from voice_assistant.testing import RecordingTransport, Report, ScriptedAgent

REPORTS = sorted({pair.detail for pair in load("tuning") if pair.language == "en"})


def host_with(store: Path, plugin: VoicePlugin, agent: ScriptedAgent):
    options = AgentOptions(".", "scripted")
    return open_host(store, plugins=[plugin], agent=options, drivers={"scripted": agent})


async def turn(voice, agent: ScriptedAgent) -> None:
    agent.queue(Report("progress", "Running them."), Report("result", "41 passed. 2 failed."))
    await voice.route_transcription("Run the tests.")
    await voice.settled()


async def long_session(folder: Path) -> None:
    plugin, agent = VoicePlugin(), ScriptedAgent()
    async with host_with(folder / "long.db", plugin, agent) as host:
        async with RecordingTransport().attach(plugin, "long") as voice:
            session = await host.open_session("long")
            while len(session.events) < 100_000:
                await turn(voice, agent)
        del session, voice
        await plugin.close("long")

        opening, reading = [], []
        for _ in range(7):
            reading += await medians(partial(host.archive.read, "long"), rounds=1)
            start = time.perf_counter()
            async with plugin.watch("long") as voice:
                await voice.settled()
                opening.append(1000 * (time.perf_counter() - start))
            del voice
            await plugin.close("long")
        compare("Opening 100,000 events, to reading them", median(opening), median(reading))

        async with (
            RecordingTransport().attach(plugin, "long") as old,
            RecordingTransport().attach(plugin, "new") as new,
        ):
            times = await medians(partial(turn, old, agent), partial(turn, new, agent), rounds=100)
        compare("A turn in it, to one in a new session", *times)


class FirstAudio(RecordingTransport):
    def __init__(self) -> None:
        super().__init__("audio")
        self.sent: dict[str, tuple[float, str]] = {}

    async def send(self, frame) -> None:
        if isinstance(frame, Sentence):
            self.sent.setdefault(frame.utterance, (time.perf_counter(), frame.text))
        await super().send(frame)


async def first_audio(folder: Path) -> None:
    piper = build_voice("piper", clock=SystemClock())
    await piper.synthesize("Warming up.")
    plugin, agent, speaker = VoicePlugin(voice=piper), ScriptedAgent(), FirstAudio()
    committed, waits, syntheses = {}, [], []
    async with (
        host_with(folder / "audio.db", plugin, agent) as host,
        speaker.attach(plugin) as voice,
    ):
        session = await host.open_session(voice.session_id)
        session.subscribe(
            lambda e: committed.setdefault(getattr(e.data, "utterance_id", ""), time.perf_counter())
        )
        for detail in REPORTS:
            agent.queue(Report("result", detail))
            await voice.realtime_delegation("Report.")
            await voice.settled()
            utterance, (sent, text) = speaker.sent.popitem()
            waits.append(1000 * (sent - committed[utterance]))
            syntheses += await medians(partial(piper.synthesize, text), rounds=1)
    what = f"From commit to first audio in {len(REPORTS)} reports, to synthesis alone"
    compare(what, median(waits), median(syntheses))


async def fill(file: Path, conversations: int) -> None:
    """Twenty utterances each, in words as unevenly common as a language's."""
    chance, types = random.Random(1), EventTypes(load_plugins())
    words = [f"word{rank}" for rank in range(20_000)]
    weights = list(accumulate(1 / n for n in range(1, 20_001)))

    def entry(seq: int, time: int):
        text = " ".join(chance.choices(words, cum_weights=weights, k=12))
        return types.encode(UtteranceEnd(f"u{seq}", "user", text, "completed"), seq, time)

    store = open_store(file)
    await store.add(
        [
            SessionCopy(f"s{n}", "/project", None, n, [entry(seq, n) for seq in range(20)], {})
            for n in range(conversations)
        ]
    )
    await store.aclose()


async def full_store(folder: Path) -> None:
    await fill(folder / "many.db", 10_000)
    await fill(folder / "few.db", 100)
    async with open_archive(folder / "many.db") as many, open_archive(folder / "few.db") as few:
        for what, ask in {
            "Listing": lambda archive: archive.recent(50, workspace="/project"),
            "Searching for common words": lambda archive: archive.search("word0 word1 word2", 20),
            "Searching for mixed words": lambda archive: archive.search("word3 word80 word900", 20),
            "Searching for a rare word": lambda archive: archive.search("word1500", 20),
        }.items():
            times = await medians(partial(ask, many), partial(ask, few), rounds=30)
            compare(f"{what} in 10,000 conversations, to 100", *times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for benchmark in (full_store, first_audio, long_session):
            anyio.run(benchmark, Path(scratch))
