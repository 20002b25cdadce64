"""Many conversations, many speakers, and many comings and goings. Linux only."""

import asyncio
import gc
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.latency.clips import commands
from benchmarks.latency.peers import Ours
from tests.faults.kills import AGENT
from tests.server.rig import ENDINGS, Client, start
from tests.service import Service
from tests.speech import speak
from voice_assistant.app.process.limits import raise_open_file_limit, share_one_heap
from voice_assistant.testing import until


async def conversations(folder: Path, count: int = 500) -> None:
    """Each runs a real command, and all ask in the same moment."""
    raise_open_file_limit(count)
    with Service(folder, "--max-connections", str(count), stderr=subprocess.DEVNULL) as service:
        (service.workspace / "Makefile").write_text("check:\n\t@echo ran >> runs\n")
        clients = [await service.connect(audio=0) for _ in range(count)]
        began = time.perf_counter()
        for client in clients:
            await client.type("Run make check.")
        asked = time.perf_counter()
        async with service.open(audio=0) as extra:
            print(f"One more, after {time.perf_counter() - asked:.2f} s: {await extra.recv()}")
        for client in clients:
            await until(lambda: len(client.events("utterance-end", role="assistant")) >= 2, 600)
            await until(
                lambda: {e["status"] for e in client.events("task-observation")} & ENDINGS, 600
            )
        done = sum(len(client.events("task-observation", status="completed")) for client in clients)
        runs = len((service.workspace / "runs").read_text().split())
        seconds = time.perf_counter() - began
        print(f"{count} conversations: {done} completed, {runs} runs, in {seconds:.0f} s")
        await asyncio.gather(*(client.close() for client in clients))


async def speakers(folder: Path) -> None:
    """The worst case: all stop speaking in the same instant."""
    clip = commands()[1]

    async def wait(peer: Ours) -> float | None:
        _, ended = await peer.say(clip.pcm)
        await peer.stay_silent(15, lambda: peer.answer_after(ended))
        answered = peer.answer_after(ended)
        await peer.stay_silent(15, peer.is_quiet)
        return answered and 1000 * (answered - ended)

    with Service(folder, "--agent", AGENT, stderr=subprocess.DEVNULL) as service:
        peers = [Ours(service.process.pid, await service.open(), None) for _ in range(24)]
        await wait(peers[0])
        for count in (1, 2, 3, 4, 8, 24):
            rounds = [
                await asyncio.gather(*map(wait, peers[:count]))
                for _ in range(3 if count < 8 else 1)
            ]
            waits = [each for waits in rounds for each in waits]
            answered = [each for each in waits if each]
            print(f"{count} speakers: {median(answered):.0f} ms, {waits.count(None)} refused")
        await asyncio.gather(*(peer.socket.close() for peer in peers))


async def cycles(folder: Path, count: int = 1000) -> None:
    """Each is a new conversation with a task and its replies. Every tenth request is spoken."""
    said = speak("Build job 1.")

    async def visit(spoken: bool) -> None:
        client = Client(await service.open(), plays=True)
        if spoken:
            await client.send("talk", state="down")
            await client.microphone(said)
            await client.send("talk", state="up")
        else:
            await client.type("Build job 1.")
        await client.event("task-observation", status="completed")
        await client.close()

    async with start(folder, warm=True, agent=AGENT) as service:
        for number in range(10, count + 1, 10):
            await asyncio.gather(*(visit(spoken=not each) for each in range(10)))
            if number in (100, count // 2, count):
                await asyncio.sleep(1)
                gc.collect()
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                print(
                    f"After {number} cycles: {pages * os.sysconf('SC_PAGE_SIZE') / 2**20:.0f} MiB,"
                    f" {len(asyncio.all_tasks())} tasks,"
                    f" {len(os.listdir('/proc/self/fd'))} descriptors"
                )


if __name__ == "__main__":
    share_one_heap()  # As the command does.
    for name in sys.argv[1:] or ("conversations", "speakers", "cycles"):
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(globals()[name](Path(scratch)))
