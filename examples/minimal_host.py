"""A second host, written against `host_shim.api` alone: a JSON Lines file for each session.

It has one process, no search and no files. Its agent is any object with `run_turn`.
"""

import logging
import os
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import msgspec

from host_shim import api
from voice_assistant import Sentence, VoicePlugin


class Session:
    def __init__(self, host, session_id):
        self.id, self.options, self.events = session_id, host.options, []
        self._clock, self._listeners = host.clock, []
        self._file = host.folder / f"{session_id.encode().hex()}.jsonl"
        lines = self._file.read_bytes().splitlines() if self._file.exists() else []
        for batch in map(msgspec.json.decode, lines):
            for event in batch:
                data = msgspec.convert(event.pop("data"), host.types[event["type"]])
                self.events.append(api.Event(**event, data=data))

    async def append(self, *payloads):
        """One line for each commit. It never yields, so commits cannot interleave."""
        now = round(self._clock.now() * 1000)
        batch = [
            api.Event(payload.event_type, seq, now, payload, payload.ignorable)
            for seq, payload in enumerate(payloads, len(self.events))
        ]
        try:
            with self._file.open("ab") as file:
                file.write(msgspec.json.encode(batch) + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise api.StoreError(str(error)) from error
        for event in batch:
            self.events.append(event)
            for listener in tuple(self._listeners):
                try:
                    listener(event)
                except Exception:  # The batch is on disk, so memory must get all of it too.
                    logging.exception("A listener failed.")

    def subscribe(self, listener):
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def count(self, kind):
        return sum(isinstance(event.data, kind) for event in self.events)


class Agent:
    """It is also the turn that `brain.run_turn` is handed."""

    def __init__(self, host, session):
        self.messages, self.quiet_since, self.life = [], None, anyio.CancelScope()
        self._host, self._session = host, session
        self._inbox, self._tools, self._supervisor = [], {}, None
        self._arrived = anyio.Event()

    @property
    def running(self):
        return bool(self.messages)

    async def followup(self, message, steering=False):
        await self._session.append(api.InboxQueued(message))
        self._inbox.append((message, steering))
        self._arrived.set()

    async def steer(self, message):
        await self.followup(message, steering=True)

    async def cancel(self, cause):
        dropped, self._inbox = self._inbox, []
        await self._session.append(*(api.InboxDiscarded(message.id) for message, _ in dropped))
        self._stop_turn("aborted")

    def abandon(self, cause):
        self._stop_turn("error", cause)

    def prepare(self):
        self._host.tasks.start_soon(self._session.append, api.AgentOffer())

    def install(self, tool):
        self._tools[tool.name] = tool
        return lambda: self._tools.pop(tool.name)

    def supervise(self, supervisor):
        self._supervisor = supervisor
        return lambda: setattr(self, "_supervisor", None)

    async def claim_steers(self, oldest_too=False):
        claimed = [
            m for i, (m, steers) in enumerate(self._inbox) if steers or (oldest_too and not i)
        ]
        self._inbox = [entry for entry in self._inbox if entry[0] not in claimed]
        await self._session.append(*(api.InboxClaimed(m.id, self._turn) for m in claimed))
        return claimed

    async def say(self, text):
        await self._session.append(api.AssistantMessage(self._turn, text))

    async def call_tool(self, name, arguments):
        tool, self.quiet_since = self._tools[name], None
        if self._supervisor:
            await self._supervisor.before_tool(api.ToolCall(name, name, acts=tool.acts))
        output = await tool.run(arguments)
        self.quiet_since = self._host.clock.now()
        return output

    async def run(self):
        with self.life:
            while True:
                while not self._inbox:
                    self._arrived = anyio.Event()
                    await self._arrived.wait()
                await self._take_turn()

    async def _take_turn(self):
        self._turn, self._ending = self._session.count(api.TurnStart), ("completed",)
        await self._session.append(api.TurnStart(self._turn))
        self.messages = await self.claim_steers(oldest_too=True)
        self.quiet_since = self._host.clock.now()
        try:
            with anyio.CancelScope() as self._turn_scope:
                await self._host.brain.run_turn(self)
        except Exception as error:
            self._ending = "error", str(error)
        self.messages, self.quiet_since = [], None
        await self._session.append(api.TurnEnd(self._turn, *self._ending))

    def _stop_turn(self, *ending):
        if self.running:
            self._ending = ending
            self._turn_scope.cancel()


class Host:
    archive = None

    def __init__(self, folder, plugin, brain, clock, tasks):
        self.folder, self.brain, self.clock, self.tasks = folder, brain, clock, tasks
        self.options = api.AgentOptions(str(folder), "brain")
        own = (kind for kind in api.Payload.__subclasses__() if kind.__module__ == api.__name__)
        self.types = {kind.event_type: kind for kind in (*own, *plugin.host_event_types())}
        self._sessions, self._agents = {}, {}

    async def open_session(self, session_id, *, parent=None, workspace=None):
        if session_id not in self._sessions:
            session = self._sessions[session_id] = Session(self, session_id)
            if session.count(api.TurnStart) > (ended := session.count(api.TurnEnd)):
                await session.append(api.TurnEnd(ended, "interrupted"))
        return self._sessions[session_id]

    async def agent(self, session, options):
        if session.id not in self._agents:
            self._agents[session.id] = Agent(self, session)
            self.tasks.start_soon(self._agents[session.id].run)
        return self._agents[session.id]

    async def close_session(self, session_id):
        self._sessions.pop(session_id, None)
        if agent := self._agents.pop(session_id, None):
            agent.life.cancel()


@asynccontextmanager
async def open_minimal_host(folder, plugin, brain, clock):
    async with anyio.create_task_group() as tasks:
        host = Host(folder, plugin, brain, clock, tasks)
        async with plugin.host_lifespan(host):
            yield host
        tasks.cancel_scope.cancel()


class WordCounter:
    async def run_turn(self, turn):
        detail = f"That request has {len(turn.messages[0].plain.split())} words."
        await turn.call_tool("send_voice_message", {"type": "result", "detail": detail})


class Screen:
    output = "text"

    async def send(self, frame):
        if isinstance(frame, Sentence):
            print(frame.text)


class Clock:
    now, sleep = staticmethod(time.time), staticmethod(anyio.sleep)


async def main(folder):
    plugin = VoicePlugin()
    async with (
        open_minimal_host(folder, plugin, WordCounter(), Clock()),
        plugin.attach(Screen()) as voice,
    ):
        await voice.route_transcription("Count the words in this sentence.")
        await voice.settled()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        anyio.run(main, Path(scratch))
