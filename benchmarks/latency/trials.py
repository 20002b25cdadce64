"""The measurements. Timed ones visit the servers in turn, so that drift hits all alike."""

import asyncio
import itertools
from collections import Counter, defaultdict

from benchmarks.latency.clips import Clip
from benchmarks.latency.peers import Ours, Peer
from benchmarks.word_errors import word_errors, words

_PATIENCE = 8
_LONG_REPLY = "The build finished without any errors and all of the tests have passed once more."
_numbers = itertools.count(1)


def _fresh() -> str:
    return f"Let me check item {next(_numbers) % 19 + 1}."


async def turn(peer: Peer, clip: Clip, reply: str | None) -> float | None:
    """Milliseconds from the end of speech to the first audio. None if no answer followed it."""
    await peer.will_reply(reply)
    _, ended = await peer.say(clip.pcm)
    await peer.stay_silent(_PATIENCE, lambda: peer.answer_after(ended))
    answered = peer.answer_after(ended)
    await peer.finish_turn()
    return answered and 1000 * (answered - ended)


async def waits(ours: Ours, others: list[Peer], clips: list[Clip]) -> dict:
    """For each kind of clip and each way of answering, the waits. Also stages and word errors."""
    found: dict = defaultdict(lambda: defaultdict(list))
    stages, errors = defaultdict(list), Counter()
    for number, clip in enumerate(clips):
        reply = _fresh()
        ways = [("cached", ours, None), ("fresh", ours, reply)]
        ways += [(peer.name, peer, reply) for peer in others]
        first = number % len(ways)
        for name, peer, text in ways[first:] + ways[:first]:
            ours.timed.clear()
            found[clip.kind][name].append(wait := await turn(peer, clip, text))
            heard = " ".join(text for _, text in peer.since(0, "heard"))
            errors[name] += word_errors(clip.text, heard)
            if peer is ours and wait and clip.kind != "fragments" and "audioSent" in ours.timed[-1]:
                timed = ours.timed[-1]
                routing = timed["decision"] - timed["transcript"]
                speaking = timed["audioSent"] - timed["decision"]
                reading = timed["transcript"] - timed["speechEnd"]
                stages[name].append(
                    [wait - reading - routing - speaking, reading, routing, speaking]
                )
    total = sum(len(words(clip.text)) for clip in clips)
    shares = {name: 100 * count / total for name, count in errors.items()}
    return {"waits": found, "stages": stages, "errors": shares}


async def pauses(peers: list[Peer], clips: list[tuple[Clip, float]]) -> dict:
    """For each clip: whether work began on one half, and whether audio came in the pause."""
    found: dict = defaultdict(list)
    for (clip, resumes), peer in itertools.product(clips, peers):
        await peer.will_reply(None if isinstance(peer, Ours) else "On it.")
        began, ended = await peer.say(clip.pcm)
        await peer.stay_silent(_PATIENCE, lambda: peer.since(ended, "work"))
        await peer.stay_silent(1, lambda: peer.answer_after(ended))
        work = [text for _, text in peer.since(began, "work")]
        whole = len(work) == 1 and len(words(work[0])) >= len(words(clip.text)) - 1
        spoke = any(at < began + resumes for at, _ in peer.since(began, "audio"))
        found[peer.name].append({"half": not whole, "spoke": spoke, "work": work})
        await peer.finish_turn()
    return found


async def barge_ins(peers: list[Peer], clips: list[Clip]) -> dict:
    """Milliseconds from the onset of speech to the frame that stops playback."""
    found = defaultdict(list)
    for clip, peer in itertools.product(clips, peers):
        await peer.will_reply(_LONG_REPLY)
        peer.plays = False
        _, ended = await peer.say(clips[0].pcm)
        await peer.stay_silent(_PATIENCE, lambda: peer.answer_after(ended))
        await peer.will_reply("Fine.")
        peer.plays = True
        began, ended = await peer.say(clip.pcm)
        await peer.stay_silent(_PATIENCE, lambda: peer.answer_after(ended))
        found[peer.name].append(
            next((1000 * (at - began) for at, _ in peer.since(began, "pause")), None)
        )
        await peer.finish_turn()
    return found


async def idle_cpu(peers: list[Peer], seconds: float) -> dict:
    """Percent of one core, while silence streams in."""
    before = [peer.cpu_seconds() for peer in peers]
    await asyncio.gather(*(peer.stay_silent(seconds) for peer in peers))
    return {
        peer.name: 100 * (peer.cpu_seconds() - start) / seconds
        for peer, start in zip(peers, before, strict=True)
    }


async def memory(peers: list[Peer], clip: Clip, turns: int) -> dict:
    """Resident MiB after each turn of the whole run, which goes on to that many turns."""

    async def go_on(peer: Peer) -> None:
        while peer.turns < turns:
            await turn(peer, clip, _fresh())

    await asyncio.gather(*map(go_on, peers))
    return {peer.name: peer.memory[:turns] for peer in peers}
