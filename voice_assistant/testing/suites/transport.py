"""What a transport owes the log: that only what reached the person counts as heard."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol

import anyio
import pytest

from host_shim import AgentOptions, open_host
from host_shim.api import Host
from voice_assistant.events import UtteranceEnd
from voice_assistant.plugin import VoicePlugin
from voice_assistant.testing.agent import Report, ScriptedAgent
from voice_assistant.testing.clock import until
from voice_assistant.testing.suites.base import AsyncSuite
from voice_assistant.testing.transport import SilentVoice


class Person(Protocol):
    """The far end of the transport."""

    @property
    def heard(self) -> Sequence[str]:
        """Each sentence that has been played or shown to its end."""

    async def say(self, text: str, utterance_id: str) -> None: ...


Connect = Callable[[VoicePlugin, Host, str], AbstractAsyncContextManager[Person]]


class _Bench:
    host: Host

    def __init__(self, connect: Connect) -> None:
        self.script, self.plugin = ScriptedAgent(), VoicePlugin(voice=SilentVoice())
        self._connect = connect

    def person(self) -> AbstractAsyncContextManager[Person]:
        return self._connect(self.plugin, self.host, "talk")

    async def logged_as_heard(self, last_words: str) -> str:
        """Waits for the log to have those words."""
        events = (await self.host.open_session("talk")).events

        def heard() -> str:
            ends = (event.data for event in events if isinstance(event.data, UtteranceEnd))
            return " ".join(end.text for end in ends if end.role == "assistant" and end.text)

        await until(lambda: last_words in heard())
        return heard()


class TransportSuite(AsyncSuite):
    """Needs `connect(plugin, host, session_id)`: an async context manager yielding a `Person`."""

    @pytest.fixture
    async def bench(self, connect: Connect, tmp_path: Path) -> AsyncIterator[_Bench]:
        bench, options = _Bench(connect), AgentOptions(str(tmp_path), "scripted")
        async with open_host(
            tmp_path / "log.db",
            plugins=[bench.plugin],
            agent=options,
            drivers={"scripted": bench.script},
            discover=False,
        ) as bench.host:
            yield bench

    async def test_the_log_has_what_reached_the_person_in_order(self, bench: _Bench) -> None:
        bench.script.queue(Report("warning", "One. Two. Three."), Report("result", "测试通过了。"))
        async with bench.person() as person:
            await person.say("Run the tests.", "first")
            logged = await bench.logged_as_heard("测试通过了。")
            await until(lambda: "测试通过了。" in person.heard)
            assert logged == " ".join(person.heard)
            assert person.heard[-4:] == ["One.", "Two.", "Three.", "测试通过了。"]

    async def test_a_repeated_id_runs_once(self, bench: _Bench) -> None:
        bench.script.queue(Report("result", "First."))
        bench.script.queue(Report("result", "Second."))
        async with bench.person() as person:
            await person.say("Run the tests.", "same")
            await bench.logged_as_heard("First.")
            await person.say("Run the tests.", "same")
            await person.say("Run the linter.", "other")
            await bench.logged_as_heard("Second.")
        assert [m.plain for m in bench.script.received] == ["Run the tests.", "Run the linter."]

    async def test_a_task_outlives_it_and_what_was_missed_comes_once(self, bench: _Bench) -> None:
        bench.script.queue(
            Report("warning", "Early."), go := anyio.Event(), Report("result", "Late.")
        )
        async with bench.person() as person:
            await person.say("Run the tests.", "first")
            await bench.logged_as_heard("Early.")
        await until(lambda: not any(each.attached for each in bench.plugin.conversations()))
        go.set()
        await until(lambda: not any(each.working for each in bench.plugin.conversations()))
        assert "Late." not in await bench.logged_as_heard("Early.")
        async with bench.person() as person:
            await bench.logged_as_heard("Late.")
            await until(lambda: person.heard)
            assert list(person.heard) == ["Late."]
