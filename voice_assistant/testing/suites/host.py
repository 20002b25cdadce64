"""What the plugin needs of a host."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

import anyio
import pytest

from host_shim import api
from voice_assistant.api.results import Accepted
from voice_assistant.events import TaskObservation, UtteranceEnd
from voice_assistant.plugin import VoicePlugin
from voice_assistant.testing.agent import Fail, Report, ScriptedAgent
from voice_assistant.testing.clock import VirtualClock, until
from voice_assistant.testing.probe import AgentProbe
from voice_assistant.testing.suites.base import AsyncSuite
from voice_assistant.testing.transport import RecordingTransport

OpenHost = Callable[[VoicePlugin, ScriptedAgent, api.Clock], AbstractAsyncContextManager[api.Host]]


class _Bench:
    def __init__(self, open_host: OpenHost) -> None:
        self.script, self.plugin, self.clock = ScriptedAgent(), VoicePlugin(), VirtualClock()
        self._open_host = open_host

    def host(self) -> AbstractAsyncContextManager[api.Host]:
        return self._open_host(self.plugin, self.script, self.clock)

    @asynccontextmanager
    async def agent(self) -> AsyncIterator[AgentProbe]:
        async with self.host() as host:
            session = await host.open_session("work")
            yield AgentProbe(session, await host.agent(session, session.options))


class HostSuite(AsyncSuite):
    """Needs `open_host(plugin, agent, clock)`, an async context manager that yields the host.

    Its turns must be run by `agent.run_turn`. Each call within a test must find the same storage.
    """

    @pytest.fixture
    def bench(self, open_host: OpenHost) -> _Bench:
        return _Bench(open_host)

    async def test_appends_are_numbered_whole_told_and_kept(self, bench: _Bench) -> None:
        async def append_pair(number: int) -> None:
            said = UtteranceEnd(f"u{number}", "user", f"第 {number} <b>\n", "completed")
            await session.append(said, said)

        async with bench.host() as host:
            session, told = await host.open_session("talk"), list[api.Event]()
            unsubscribe = session.subscribe(told.append)
            async with anyio.create_task_group() as writers:
                for number in range(10):
                    writers.start_soon(append_pair, number)
            assert [event.seq for event in told] == list(range(20))
            assert [event.data for event in told[::2]] == [event.data for event in told[1::2]]
            assert {event.time for event in told} == {round(bench.clock.now() * 1000)}
            unsubscribe()
            await append_pair(10)
            assert len(told) == 20
            written = list(session.events)
        async with bench.host() as host:
            assert list((await host.open_session("talk")).events) == written

    async def test_a_followup_waits_and_a_steer_joins_the_turn(self, bench: _Bench) -> None:
        bench.script.queue(step := anyio.Event())
        bench.script.queue("Second.")
        bench.script.queue("Third.")
        async with bench.agent() as probe:
            first = await probe.send("first")
            await probe.until(lambda: bench.script.received)
            later, steer = await probe.send("later"), await probe.steer("steer")
            assert probe.agent.running
            step.set()
            assert [(await probe.end()).reason for _ in range(2)] == ["completed"] * 2
            idle = await probe.steer("with no turn running")
            await probe.end()
            assert [probe.turn_of(m) for m in (first, steer, later, idle)] == [[0], [0], [1], [2]]
            assert probe.said == ["Second.", "Third."]

    async def test_a_cancel_aborts_the_turn_and_discards_the_inbox(self, bench: _Bench) -> None:
        bench.script.queue(anyio.Event())
        bench.script.queue(Fail("It broke."))
        async with bench.agent() as probe:
            await probe.send("first")
            await probe.until(lambda: bench.script.received)
            waiting = await probe.send("never")
            await probe.cancel()
            assert (await probe.end()).reason == "aborted"
            assert probe.logged(api.InboxDiscarded) == [api.InboxDiscarded(waiting.id)]
            assert await probe.run("next") == api.TurnEnd(1, "error", "It broke.")

    async def test_an_abandoned_turn_ends_with_the_cause(self, bench: _Bench) -> None:
        bench.script.queue(anyio.Event())
        bench.script.queue("Back.")
        async with bench.agent() as probe:
            await probe.send("first")
            await probe.until(lambda: bench.script.received)
            assert probe.agent.quiet_since == bench.clock.now()
            probe.agent.abandon("It hung.")
            assert await probe.end() == api.TurnEnd(0, "error", "It hung.")
            await probe.complete("next")

    async def test_a_tool_is_one_agents_until_it_is_removed(self, bench: _Bench) -> None:
        for detail in ("mine", "another's", "removed"):
            bench.script.queue(Report("progress", detail))
        async with bench.host() as host:
            sessions = [await host.open_session(name) for name in ("one", "two")]
            one, two = [AgentProbe(s, await host.agent(s, s.options)) for s in sessions]
            remove = one.install_reporting_tool("send_voice_message")
            await one.complete("go")
            assert (await two.run("go")).reason == "error"
            remove()
            assert (await one.run("go")).reason == "error"
            assert one.reports == [("progress", "mine")]

    async def test_a_turn_left_open_is_closed_and_never_run_again(self, bench: _Bench) -> None:
        bench.script.queue(anyio.Event())
        bench.script.queue("Fresh.")
        async with bench.agent() as probe:
            await probe.send("cut short")
            await probe.until(lambda: bench.script.received)
            await probe.send("unclaimed")
        async with bench.agent() as probe:
            assert probe.ends == [api.TurnEnd(0, "interrupted")]
            await probe.complete("new")
            assert [message.text for message in bench.script.received] == ["cut short", "new"]

    async def test_the_plugin_asks_answers_and_recovers_in_it(self, bench: _Bench) -> None:
        bench.script.queue(Report("question", "Which branch?"))
        bench.script.queue(Report("result", "All 3 passed."))
        bench.script.queue(anyio.Event())
        listener = RecordingTransport()
        async with bench.host(), listener.attach(bench.plugin, "talk") as voice:
            accepted = await voice.realtime_delegation("Run the tests.")
            assert isinstance(accepted, Accepted)
            await voice.settled()
            await voice.send_task_message(accepted.delegation_id, "Main.")
            await voice.settled()
            await voice.realtime_delegation("Deploy.")
            await until(lambda: len(bench.script.received) == 3)
        assert listener.heard == ["Which branch?", "All 3 passed."]
        for _ in range(2):
            async with bench.host() as host, listener.attach(bench.plugin, "talk") as voice:
                await voice.settled()
                events = (await host.open_session("talk")).events
        statuses = [e.data.status for e in events if isinstance(e.data, TaskObservation)]
        assert (statuses.count("completed"), statuses.count("interrupted")) == (1, 1)
        assert sum("interrupted" in sentence for sentence in listener.heard) == 1
        assert len(bench.script.received) == 3
