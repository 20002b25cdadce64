"""Kills a busy server at random moments, and then audits what it promised."""

import asyncio
import itertools
import json
import random
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from websockets.exceptions import WebSocketException

from tests.drivers.acp_rig import is_running
from tests.server.rig import ENDINGS
from tests.service import Service
from voice_assistant.testing import until

AGENT = f"acp:{sys.executable} -S {Path(__file__).with_name('agent.py')}"


class Talker:
    """Sends request after request. Like the page, it sends an unanswered one again."""

    def __init__(self, session, jobs, chance):
        self.session, self.jobs, self.chance = session, jobs, chance
        self.seen, self.unanswered = [], None
        self.finished = asyncio.Event()

    async def talk(self, service):
        with suppress(WebSocketException, OSError):
            async with service.open(session=self.session, audio=0, after=len(self.seen) - 1) as ws:
                asking = asyncio.create_task(self._ask(ws))
                try:
                    async for frame in ws:
                        if event := json.loads(frame).get("event"):
                            self._note(event)
                finally:
                    asking.cancel()

    def _note(self, event):
        self.seen.append(event)
        if event["type"] == "voice/routed" and event["data"]["utteranceId"] == self.unanswered:
            self.unanswered = None
        elif event["data"].get("status") == "completed":
            self.finished.set()

    async def _ask(self, ws):
        with suppress(WebSocketException):
            while True:
                job = self.unanswered = self.unanswered or str(next(self.jobs))
                await ws.send(json.dumps({"type": "text", "id": job, "text": f"Build job {job}."}))
                await asyncio.sleep(self.chance.uniform(0.02, 0.3))


async def kill_and_audit(folder, kills, seed, *options):
    """The count of everything that was done, and of each kind of fault."""
    chance, jobs, found = random.Random(seed), itertools.count(1), Counter(kills=kills)
    service = Service(folder, "--agent", AGENT, *options, stderr=subprocess.DEVNULL)
    talkers = [Talker(f"talk-{number}", jobs, chance) for number in range(4)]
    for number in range(kills):
        # Most kills come in full flow, and the others while it starts or recovers.
        phase = chance.choices(["starting", "recovering", "busy"], [1, 2, 7])[0]
        await _kill_once(service, talkers, phase if number else "busy", chance)
        found["processes left"] += await _left_behind(service.workspace / "pids")

    await asyncio.to_thread(service.start)
    with ExitStack() as stack:
        stack.callback(service.kill)
        for talker in talkers:
            client = await service.connect(session=talker.session, audio=0)
            await client.type("status", id="last")
            await client.event("routed", utteranceId="last")
            await client.close()
            log = [frame["event"] for frame in client.all("event")]
            found["events"] += len(talker.seen)
            pairs = itertools.zip_longest(talker.seen, log[: len(talker.seen)])
            found["events lost"] += sum(seen != stored for seen, stored in pairs)
            ends = [e for e in client.events("task-observation") if e["status"] in ENDINGS]
            found.update(end["status"] for end in ends)
            count = Counter(end["taskId"] for end in ends)
            tasks = client.events("task-delegated")
            found["tasks not ended once"] += sum(count[task["taskId"]] != 1 for task in tasks)
    ran = (service.workspace / "jobs").read_text().split()
    found["requests run"], found["requests run twice"] = len(ran), len(ran) - len(set(ran))
    return found


async def _kill_once(service, talkers, phase, chance):
    talking = []
    try:
        if phase == "starting":
            service.launch()
        else:
            await asyncio.to_thread(service.start)
            for talker in talkers:
                talker.finished.clear()
            talking = [asyncio.create_task(talker.talk(service)) for talker in talkers]
        if phase == "busy":
            await until(lambda: any(talker.finished.is_set() for talker in talkers), 120)
        await asyncio.sleep(chance.uniform(0, 0.1 if phase == "recovering" else 1))
    finally:
        service.kill()
    await asyncio.gather(*talking)


async def _left_behind(file):
    pids = file.read_text().split() if file.exists() else []
    with suppress(TimeoutError):
        await until(lambda: not any(map(is_running, pids)), 20)
    file.write_text("")
    return sum(map(is_running, pids))
