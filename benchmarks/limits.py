"""Each size limit, at it and past it, under a memory cap. Then how time grows. Linux only."""

import asyncio
import json
import resource
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.latency.clips import COMMANDS
from benchmarks.timing import compare, medians
from tests.faults.kills import AGENT
from tests.server.rig import BEARER
from tests.service import Service
from tests.speech import silence, speak
from voice_assistant.factcheck import FactCheck
from voice_assistant.speaking.speakable import speakable
from voice_assistant.testing import until

MIB = 2**20
CAP = 2048 * MIB
PROSE = "The **build** of `part_2.py` finished in 1.5 s. See https://example.org/x for more.\n"


def text_of(size: int) -> str:
    return (PROSE * (size // len(PROSE) + 1))[:size]


def export_of(session: str, events: int, size: int) -> bytes:
    header = {"type": "session", "version": 1, "id": session, "workspace": "/", "parent": None}
    header |= {"created": 0, "events": events, "files": 0, "children": 0}
    line = {"type": "assistant/message", "time": 0, "data": {"turn": 0, "text": text_of(size)}}
    return "\n".join(
        map(json.dumps, [header, *(line | {"seq": n} for n in range(events))])
    ).encode()


async def request(service: Service, text: str) -> str:
    client = await service.connect(audio=0)
    await client.type(text)
    [outcome] = await until(lambda: client.events("routed") or client.all("error"), 300)
    await client.close()
    return outcome.get("code", "routed")


async def utterance(service: Service, seconds: int) -> str:
    """Sent as fast as is allowed: a burst, and then under four times real time."""
    phrases = b"".join(speak(text) + silence(0.4) for text in COMMANDS)
    pcm = (phrases * (seconds * 32000 // len(phrases) + 1))[: seconds * 32000]
    spoken = round(len(" ".join(COMMANDS).split()) * len(pcm) / len(phrases))
    client = await service.connect(audio=0)
    await client.send("talk", state="down")
    for second in range(seconds):
        await client.socket.send(pcm[second * 32000 :][:32000])
        await asyncio.sleep(0 if second < 280 else 0.26)
    await client.send("talk", state="up")
    await until(lambda: client.said or client.events("draft"), 300)
    await client.close()
    return f"{len(client.said[0].split())} of {spoken} words" if client.said else "kept as a draft"


async def frame(service: Service, size: int) -> str:
    client = await service.connect(audio=0)
    await asyncio.gather(client.socket.send(" " * size), return_exceptions=True)
    await until(lambda: client.all("error") or client.reading.done())
    await client.close()
    return client.all("error")[0]["code"] if client.all("error") else "closed"


async def main(folder: Path) -> None:
    capped = partial(resource.setrlimit, resource.RLIMIT_DATA, (CAP, CAP))
    with Service(folder, "--agent", AGENT, preexec_fn=capped, stderr=subprocess.DEVNULL) as service:
        address = f"http://127.0.0.1:{service.port}/api"
        http = httpx2.AsyncClient(base_url=address, headers=BEARER, trust_env=False, timeout=600)
        holder = await service.connect(audio=0)

        async def post(path: str, content: bytes) -> int:
            return (await http.post(path, content=content)).status_code

        hold = partial(post, f"/sessions/{holder.session}/files?name=a")
        for what, attempt in {
            "A request of 1 MiB": lambda: request(service, text_of(MIB)),
            "  and a byte more": lambda: request(service, text_of(MIB + 1)),
            "16 files of 20 MiB": lambda: _in_turn(
                hold, (bytes([n]) * 20 * MIB for n in range(16))
            ),
            "  and a file more": lambda: hold(b"more"),
            "  a byte too large": lambda: hold(bytes(20 * MIB + 1)),
            "A frame of 8 MiB": lambda: frame(service, 8 * MIB),
            "  and a byte larger": lambda: frame(service, 8 * MIB + 1),
            "An import of 256 MiB": lambda: post(
                "/import", export_of("big", 250, MIB).ljust(256 * MIB)
            ),
            "  and a byte over": lambda: post("/import", bytes(256 * MIB + 1)),
            "Speech for 599 s and for 605 s": lambda: asyncio.gather(
                utterance(service, 599), utterance(service, 605)
            ),
        }.items():
            began = time.perf_counter()
            print(f"{what}: {await attempt()} in {time.perf_counter() - began:.1f} s", flush=True)
        status = Path(f"/proc/{service.process.pid}/status").read_text()
        print(f"Peak: {int(status.partition('VmHWM:')[2].split()[0]) >> 10} MiB of {CAP // MIB}")

        names = (f"import-{number}" for number in range(100))
        for what, work in {
            "A request": lambda times: request(service, text_of(100_000 * times)),
            "An import": lambda times: post("/import", export_of(next(names), 1000 * times, 100)),
            "Speakable text": lambda times: asyncio.to_thread(speakable, text_of(20_000 * times)),
            "A fact check": lambda times: asyncio.to_thread(_check, text_of(2000 * times)),
        }.items():
            times = await medians(partial(work, 10), partial(work, 1), rounds=3)
            compare(f"{what} at ten times the size", *times)
        await http.aclose()
        await holder.close()


async def _in_turn(work, inputs) -> set[int]:
    return {await work(each) for each in inputs}


def _check(report: str) -> None:
    check = FactCheck(report, "result")
    check.objection("The build finished.")
    check.omissions()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
