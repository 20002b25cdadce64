"""What every driver promises, shown on the same Makefile with the same requests."""

import re
from functools import partial

import anyio
import pytest
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from host_shim.api import InboxDiscarded
from host_shim.drivers.acp import acp_driver
from host_shim.drivers.commands import commands_driver
from host_shim.drivers.model import model_driver
from tests.drivers.acp_rig import dsh_environment, open_rig
from tests.model_server import Call, ModelServer, Reply

MAKEFILE = """\
test:
\t@echo test >> ran
lint:
\t@echo lint >> ran
deploy:
\t@echo deploy >> ran
build:
\t@echo build >> ran; while [ ! -e finish ]; do echo >> ticks; sleep 0.02; done
"""


def obey(request):
    """A model that runs the target it was last asked for, reports if it can, and stops."""
    asked, called = None, 0
    for message in request.messages:
        if message.role == "user" and (targets := re.findall(r"Run make (\w+)", message.text)):
            asked, called = f"make {targets[-1]}", 0
        called += len(message.calls)
    if called == 0 and "bash" in request.tool_names:
        # Not every machine has a sandbox, and the harness then runs no command unasked.
        outside = {"sandbox_permissions": "danger-full-access", "justification": "To run make."}
        return Reply(calls=[Call("bash", {"command": asked, "description": "Run it", **outside})])
    if called == 0:
        return Reply(calls=[Call("run_command", {"name": asked})])
    if called == 1 and "tell_user" in request.tool_names:
        return Reply(calls=[Call("tell_user", {"type": "result", "detail": f"I tried {asked}."})])
    return "That is all."


@pytest.fixture(params=["commands", "model", "dsh"])
async def start(request, tmp_path, program):
    program("make")
    if request.param == "dsh":
        pytest.importorskip("deepseek_harness_runtime")
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace" / "Makefile").write_text(MAKEFILE)
    with ModelServer(obey) as server:
        async with AsyncOpenAI(base_url=server.openai_url, api_key="x") as client:
            model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=client))
            drivers = {
                "commands": commands_driver,
                "model": partial(model_driver, model=model),
                "dsh": partial(acp_driver, env=dsh_environment(tmp_path, server)),
            }
            yield partial(open_rig, tmp_path, request.param, drivers=drivers, permission_mode="ask")


def ran(rig):
    record = rig.workspace / "ran"
    return record.read_text().split() if record.exists() else []


async def test_followups_take_turns_and_a_steer_joins_the_running_one(start):
    async with start() as rig:
        rig.allow = True
        first = await rig.send("Run make build.")
        await rig.until(lambda: ran(rig))
        assert rig.agent.running
        assert rig.agent.quiet_since is None
        later = await rig.send("Run make test.")
        steer = await rig.steer("Run make lint.")
        await anyio.wait_all_tasks_blocked()
        (rig.workspace / "finish").touch()
        assert [(await rig.end()).reason for _ in range(2)] == ["completed"] * 2
        assert [rig.turn_of(message) for message in (first, steer, later)] == [[0], [0], [1]]
        assert ran(rig) == ["build", "lint", "test"]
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


async def test_an_action_needs_both_the_hold_and_permission(start):
    async with start() as rig:
        await rig.complete("Run make deploy.")
        [asked] = rig.asked
        assert "make deploy" in asked.summary
        assert "make deploy" in asked.detail
        rig.allow, rig.refusal = True, "The user said to wait."
        await rig.complete("Run make deploy.")
        assert ran(rig) == []

        rig.refusal, rig.gate, rig.held, rig.asked = None, anyio.Event(), [], []
        await rig.send("Run make deploy.")
        await rig.until(lambda: any(call.acts for call in rig.held))
        assert ran(rig) == []
        rig.gate.set()
        assert (await rig.end()).reason == "completed"
        assert ran(rig) == ["deploy"]
        assert len(rig.asked) == 1


async def test_cancel_and_shutdown_stop_the_work_and_nothing_runs_again(start):
    async with start() as rig:
        ticks = rig.workspace / "ticks"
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
        assert ran(rig) == ["build", "test", "build", "test"]
        assert not ticks.exists()
