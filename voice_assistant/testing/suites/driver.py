"""What every driver promises, shown on one Makefile with the same requests."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

import anyio
import pytest

from host_shim import AgentOptions, open_host
from host_shim.api import AgentOffer, InboxDiscarded
from host_shim.driver import DriverFactory
from voice_assistant.testing.clock import until
from voice_assistant.testing.probe import PATIENCE, AgentProbe
from voice_assistant.testing.suites.base import AsyncSuite

Start = Callable[[], AbstractAsyncContextManager[AgentProbe]]

_MAKEFILE = """\
test:
\t@echo test >> ran
lint:
\t@echo lint >> ran
deploy:
\t@echo deploy >> ran
build:
\t@echo build >> ran; while [ ! -e finish ]; do echo >> ticks; sleep 0.02; done
"""


class DriverSuite(AsyncSuite):
    """Needs `driver`: a preset's name and its factory. Needs `make` too.

    Asked to "Run make TARGET.", the agent must do so, and report a result with the tool
    `tell_user` if it has it. It must ask permission before `deploy`.
    """

    @pytest.fixture
    def workspace(self, tmp_path: Path) -> Path:
        (folder := tmp_path / "workspace").mkdir()
        (folder / "Makefile").write_text(_MAKEFILE)
        return folder

    @pytest.fixture
    def start(self, driver: tuple[str, DriverFactory], workspace: Path) -> Start:
        preset, factory = driver
        options = AgentOptions(str(workspace), preset, permission_mode="ask")

        @asynccontextmanager
        async def start() -> AsyncIterator[AgentProbe]:
            store, drivers = workspace.with_name("log.db"), {preset.partition(":")[0]: factory}
            async with open_host(store, agent=options, drivers=drivers, discover=False) as host:
                session = await host.open_session("task")
                yield AgentProbe(session, await host.agent(session, options))

        return start

    async def test_it_tells_its_offer_without_a_turn(self, start: Start) -> None:
        async with start() as rig:
            rig.agent.prepare()
            await until(lambda: rig.logged(AgentOffer), PATIENCE)
            assert not rig.ends

    async def test_followups_take_turns_and_a_steer_joins_the_running_one(
        self, start: Start, workspace: Path
    ) -> None:
        async with start() as rig:
            rig.allow = True
            first = await rig.send("Run make build.")
            await rig.until(lambda: _ran(workspace))
            assert rig.agent.running
            assert rig.agent.quiet_since is None
            later = await rig.send("Run make test.")
            steer = await rig.steer("Run make lint.")
            await anyio.wait_all_tasks_blocked()
            (workspace / "finish").touch()
            assert [(await rig.end()).reason for _ in range(2)] == ["completed"] * 2
            assert [rig.turn_of(message) for message in (first, steer, later)] == [[0], [0], [1]]
            assert _ran(workspace) == ["build", "lint", "test"]
            assert [kind for kind, _ in rig.reports].count("result") == 2
            assert sorted(c.id for c in rig.calls) == sorted(r.call_id for r in rig.results)

            # With no turn running a steer opens one. A removed tool is out of reach.
            rig.remove_tool()
            reports, said = list(rig.reports), len(rig.said)
            idle = await rig.steer("Run make lint.")
            assert (await rig.end()).reason == "completed"
            assert rig.turn_of(idle) == [2]
            assert rig.reports == reports
            assert rig.said[said:]

    async def test_an_action_needs_both_the_hold_and_permission(
        self, start: Start, workspace: Path
    ) -> None:
        async with start() as rig:
            await rig.complete("Run make deploy.")
            [asked] = rig.asked
            assert "make deploy" in asked.summary
            assert "make deploy" in asked.detail
            rig.allow, rig.refusal = True, "The user said to wait."
            await rig.complete("Run make deploy.")
            assert _ran(workspace) == []

            rig.refusal, rig.gate, rig.held, rig.asked = None, anyio.Event(), [], []
            await rig.send("Run make deploy.")
            await rig.until(lambda: any(call.acts for call in rig.held))
            assert _ran(workspace) == []
            rig.gate.set()
            assert (await rig.end()).reason == "completed"
            assert _ran(workspace) == ["deploy"]
            assert len(rig.asked) == 1

    async def test_cancel_and_shutdown_stop_the_work_and_nothing_runs_again(
        self, start: Start, workspace: Path
    ) -> None:
        async with start() as rig:
            ticks = workspace / "ticks"
            rig.allow = True
            await rig.send("Run make build.")
            await rig.until(ticks.exists)
            queued = await rig.send("Run make lint.")
            await rig.cancel()
            assert (await rig.end()).reason == "aborted"
            assert [dropped.message_id for dropped in rig.logged(InboxDiscarded)] == [queued.id]
            assert rig.results[-1].failed
            ticks.unlink()
            await rig.complete("Run make test.")
            assert not ticks.exists()

            await rig.send("Run make build.")
            await rig.until(ticks.exists)
            await rig.steer("Run make lint.")
        ticks.unlink()

        async with start() as rig:
            rig.allow = True
            assert [end.reason for end in rig.ends] == ["aborted", "completed", "interrupted"]
            await rig.complete("Run make test.")
            assert _ran(workspace) == ["build", "test", "build", "test"]
            assert not ticks.exists()


def _ran(workspace: Path) -> list[str]:
    record = workspace / "ran"
    return record.read_text().split() if record.exists() else []
