"""The plugin in the real host on real SQLite, with an agent and a transport that a test works."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

import anyio

from host_shim import AgentOptions, open_host
from host_shim.api import StoreError
from host_shim.driver import TurnFailedError
from host_shim.stores.sqlite import SqliteStore
from voice_assistant import VoicePlugin, VoiceSettings
from voice_assistant.errors import VoiceError
from voice_assistant.speaking import SAMPLE_RATE, Audio
from voice_assistant.testing import RecordingTransport
from voice_assistant.testing.clock import settle


class FaultyStore(SqliteStore):
    """Refuses writes while `full`, which also stands for a process that has been killed."""

    full = False

    async def append(self, session_id, rows):
        if self.full:
            raise StoreError("The store cannot be used: database or disk is full.")
        await super().append(session_id, rows)


class OneSecondVoice:
    def __init__(self):
        self.asked = []
        self.broken = False

    async def synthesize(self, text):
        self.asked.append(text)
        if self.broken:
            raise VoiceError("The voice answered 403.")
        return Audio(bytes(2 * SAMPLE_RATE))


class Speaker(RecordingTransport):
    def __init__(self, rig, output, manual):
        super().__init__(output, manual=manual)
        self._rig = rig

    async def play(self, count=None):
        """Play that many sentences, or all that come."""
        await self._rig.settle()
        while self.unplayed and count != 0:
            await self.play_one()
            await self._rig.settle()
            count = count and count - 1


class Puppet:
    """A driver whose turn lasts until the test ends it."""

    def __init__(self, rig, context):
        self.context = context
        self.turn = None
        self.ignores_cancel = False
        self._rig = rig
        self._outcome = None

    async def run_turn(self, turn):
        self.turn = turn
        self._rig.received += turn.messages
        self._outcome = asyncio.get_running_loop().create_future()
        try:
            await asyncio.shield(self._outcome)
        except asyncio.CancelledError:
            if not self.ignores_cancel:
                raise
            with anyio.CancelScope(shield=True):
                await self._outcome
        finally:
            self.turn = None
        if self._outcome.result():
            raise self._outcome.result()

    async def report(self, kind, detail):
        answer = await self.turn.call_tool("send_voice_message", {"type": kind, "detail": detail})
        await self._rig.settle()
        return json.loads(answer)

    async def claim(self):
        claimed = await self.turn.claim_steers()
        self._rig.received += claimed
        await self._rig.settle()
        return claimed

    def end(self, error=None):
        self._outcome.set_result(error)

    async def finish(self, result=None, *, text=None):
        if result:
            await self.report("result", result)
        if text:
            await self.turn.say(text)
        self.end()
        await self._rig.settle()

    async def fail(self, cause="The model broke.", reason="error"):
        self.end(TurnFailedError(cause, reason))
        await self._rig.settle()


class Rig:
    """`start` a host, `attach` a speaker, and `restart` to see what the log alone brings back."""

    def __init__(self, folder, clock):
        self.folder = folder
        self.clock = clock
        self.puppets = []
        self.received = []
        self.tts = OneSecondVoice()
        self.voice = self.speaker = self.host = self.store = self.plugin = None
        self._attachments = {}
        self._background = []
        self._running = None
        clock.settle = self.settle

    async def start(self, *, options=None, drivers=None, parts=None, **settings):
        self._arguments = {"options": options, "drivers": drivers, "parts": parts, **settings}
        self.store = FaultyStore(self.folder / "sessions.db")
        self.plugin = VoicePlugin(VoiceSettings(**settings), **{"voice": self.tts, **(parts or {})})
        started, self._stop = asyncio.get_running_loop().create_future(), asyncio.Event()

        async def run():
            async with open_host(
                self.store,
                plugins=[self.plugin],
                agent=options or AgentOptions(str(self.folder), "puppet"),
                drivers={"puppet": self._puppet, **(drivers or {})},
                clock=self.clock,
                discover=False,
            ) as host:
                started.set_result(host)
                await self._stop.wait()

        self._running = asyncio.create_task(run())
        self.host = await started

    async def attach(self, session="talk", *, output="audio", manual=False, device=None):
        if self._running is None:
            await self.start()
        speaker, stack = Speaker(self, output, manual), AsyncExitStack()
        attaching = self.plugin.attach(speaker, session, device=device)
        self.voice = speaker.voice = await stack.enter_async_context(attaching)
        self.speaker, self._attachments[speaker] = speaker, stack
        await self.settle()
        return speaker

    async def detach(self, speaker=None):
        await self._attachments.pop(speaker or self.speaker).aclose()
        await self.settle()

    async def stop(self, *, crash=False):
        if self._running is None:
            return
        self.store.full = self.store.full or crash
        for speaker in list(self._attachments):
            await self.detach(speaker)
        for puppet in self.puppets:
            if puppet.turn and puppet.ignores_cancel:
                puppet.end()
        self._stop.set()
        await self._running
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        self._running, self._background = None, []

    async def restart(self, *, crash=False, **changes):
        await self.stop(crash=crash)
        await self.start(**self._arguments | changes)

    async def settle(self):
        """Run until every task waits and no thread is at work."""
        limiters = [anyio.to_thread.current_default_thread_limiter(), self.store._one_thread]
        await settle()
        while any(limiter.borrowed_tokens for limiter in limiters):
            await asyncio.sleep(0.0002)
            await settle()

    async def begin(self, work):
        """Start something that waits, such as a tool at the gate, and return its task."""
        self._background.append(asyncio.create_task(work))
        await self.settle()
        return self._background[-1]

    async def type(self, text, **arguments):
        routed = await self.voice.route_transcription(text, typed=True, **arguments)
        await self.settle()
        return routed

    async def speak(self, text, *, hands_free=False):
        self.voice.speech_started()
        await self.settle()
        await self.end_speech(text, hands_free=hands_free)

    async def end_speech(self, text, *, hands_free=False):
        await self.voice.speech_ended(text, hands_free=hands_free)
        await self.settle()

    async def delegate(self, text="Run the tests."):
        accepted = await self.voice.realtime_delegation(text)
        await self.settle()
        return accepted.delegation_id

    @property
    def agent(self):
        """The latest that has had a turn. Speech may have started another that waits for one."""
        return next((each for each in reversed(self.puppets) if each._outcome), self.puppets[-1])

    @property
    def state(self):
        return self.voice.state

    async def log(self, kind=None, session="talk"):
        """The `data` of the stored events of that type, or else every event with its `event`."""
        rows = await self.store.read(session)
        if kind is None:
            return [{"event": row[0], **json.loads(row[3])} for row in rows]
        return [json.loads(row[3]) for row in rows if row[0] == kind]

    async def statuses(self):
        return [seen["status"] for seen in await self.log("voice/task-observation")]

    @asynccontextmanager
    async def _puppet(self, context):
        self.puppets.append(Puppet(self, context))
        yield self.puppets[-1]
