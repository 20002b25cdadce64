"""From the end of speech to an agent's first model request, cold against warm.

    python -m benchmarks.agent_start [--seconds 140] [--agents claude codex gemini]

Audio is fed in real time to the real listener, Whisper and router. The agents are those of
tests/agents, on its loopback model. A cold request is a conversation's first, and a warm one its
second. Agents and ways of talking take turns until the time is spent.
"""

import argparse
import itertools
import os
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import anyio

from host_shim import AgentOptions, open_host
from host_shim.api import AgentOffer
from host_shim.drivers.acp import tool_server  # noqa: F401 - a service imports it only once
from tests.agents.installs import PROGRAMS, Install
from tests.agents.model import ScriptedModel
from tests.speech import silence, speak, transcriber
from voice_assistant import VoicePlugin
from voice_assistant.app.assembly.parts import warm_router
from voice_assistant.events import TaskDelegated
from voice_assistant.listening.listener import Listener
from voice_assistant.routing.embedder import MiniLM
from voice_assistant.routing.local import LocalRouter
from voice_assistant.testing import until
from voice_assistant.transports.files import FileTransport

REQUEST = "Please add a changelog entry for the new release of this morning."
WAYS = ("hands-free", "held key")
BYTES_A_SECOND, CHUNK = 32_000, 1024
TARGET = 1.2


class TimedModel(ScriptedModel):
    """Notes when each request came, an agent's side requests too."""

    def __init__(self):
        super().__init__("Done.")
        self.times = []

    def step_for(self, request, *, side):
        self.times.append(time.time())
        return super().step_for(request, side=side)


async def feed(listener, pcm):
    began = anyio.current_time()
    for at in range(0, len(pcm), CHUNK):
        await anyio.sleep_until(began + (at + CHUNK) / BYTES_A_SECOND)
        await listener.feed(pcm[at : at + CHUNK])


async def request(host, consumer, listener, model, way):
    """Seconds: to the model, and the parts of that."""
    earlier, began = len(consumer.state.tasks), time.time()
    if way == "held key":
        await listener.talk("down")
    await feed(listener, speak(REQUEST))
    ended = time.time()
    async with anyio.create_task_group() as quiet:
        if way == "held key":
            await listener.talk("up")
        else:
            quiet.start_soon(feed, listener, silence(60))
        await until(lambda: len(consumer.state.tasks) > earlier and not consumer.state.active, 90)
        quiet.cancel_scope.cancel()
    *_, task = consumer.state.tasks.values()
    assert task.status == "completed", task
    sent = (await times_of(host, consumer.session_id, TaskDelegated))[-1]
    ready = (await times_of(host, task.session_id, AgentOffer))[0]
    asked = next(moment for moment in model.times if moment > sent)
    return {
        "total": asked - ended,
        "to task": sent - ended,
        "in agent": asked - sent,
        "start": max(0, ready - began),
    }


async def times_of(host, session_id, kind):
    return [e.time / 1000 for e in await host.archive.read(session_id) if isinstance(e.data, kind)]


async def cold_then_warm(agent, way, embedder):
    plugin = VoicePlugin(local_router=LocalRouter(embedder))
    options = AgentOptions(str(agent.workspace), agent.name)
    store = agent.folder / "sessions.db"
    async with (
        open_host(store, plugins=[plugin], agent=options, drivers=agent.drivers) as host,
        FileTransport(None).attach(plugin) as consumer,
        Listener(transcriber(), consumer, clock=host.clock) as listener,
    ):
        return [await request(host, consumer, listener, agent.model, way) for _ in range(2)]


async def measure(agents, seconds):
    give_up, longest = time.monotonic() + seconds, 0
    embedder, pairs = MiniLM(), defaultdict(list)
    await warm_router(embedder)
    transcriber().load()
    print(f"The request takes {len(speak(REQUEST)) / BYTES_A_SECOND:.1f} s to say.")
    for way, agent in itertools.cycle(itertools.product(WAYS, agents)):
        began = time.monotonic()
        if began + longest > give_up and len(pairs) == len(WAYS) * len(agents):
            break
        pairs[agent.name, way].append(await cold_then_warm(agent, way, embedder))
        longest = max(longest, time.monotonic() - began)
    return pairs


def report(pairs):
    print("Medians in ms, cold / warm. The start is from the first sound to the agent's offer.")
    print("| Agent | Talking | Pairs | To the model | Ratio | To the task | In the agent | Start |")
    for (name, way), runs in sorted(pairs.items()):
        cold, warm = (
            {part: round(1000 * median(run[part] for run in side)) for part in side[0]}
            for side in zip(*runs, strict=True)
        )
        total, *parts = (f"{cold[p]} / {warm[p]}" for p in ("total", "to task", "in agent"))
        ratio = cold["total"] / warm["total"]
        verdict = f"{ratio:.2f}{' (a miss)' * (ratio > TARGET)}"
        cells = (name, way, len(runs), total, verdict, *parts, cold["start"])
        print(f"| {' | '.join(map(str, cells))} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=140, help="every case runs at least once")
    parser.add_argument("--agents", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    arguments, load = parser.parse_args(), os.getloadavg()[0]
    with ExitStack() as stack:
        model = stack.enter_context(TimedModel())
        agents = [
            Install(name, Path(stack.enter_context(TemporaryDirectory())), model)
            for name in arguments.agents
        ]
        report(anyio.run(measure, agents, arguments.seconds))
    print(f"Load on {os.cpu_count()} cores: {load:.1f} before, {os.getloadavg()[0]:.1f} after.")


if __name__ == "__main__":
    main()
