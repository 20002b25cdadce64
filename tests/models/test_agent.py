import threading
from contextlib import asynccontextmanager, nullcontext
from functools import partial

import anyio
import pytest

from host_shim.api import AgentOptions, ToolCall, ToolRefusedError
from host_shim.driver import TurnFailedError
from host_shim.drivers.acp import acp_driver
from host_shim.host import open_host
from tests.drivers.acp_rig import dsh_environment
from tests.model_server import Call, Reply
from voice_assistant.errors import BadInputError, ModelError
from voice_assistant.models import ModelRewriter, ModelRouter, agent_model
from voice_assistant.rewrite import Report
from voice_assistant.routing import RoutingRequest
from voice_assistant.testing.clock import until

REPORT = Report("result", "41 passed.")
CHAT = '{"action": "chat", "reply": "Hello."}'


async def spoken(model):
    pieces = ModelRewriter(model).rewrite(REPORT)
    return "".join([piece async for piece in pieces if isinstance(piece, str)])


@pytest.fixture
def scripted(tmp_path, clock):
    """The real host, with an agent whose turns are `run_turn`. Also yields each driver's start."""

    @asynccontextmanager
    async def start(run_turn):
        starts = []

        def factory(context):
            starts.append(context)
            return nullcontext(type("Driver", (), {"run_turn": staticmethod(run_turn)})())

        async with open_host(
            tmp_path / "log.db", drivers={"x": factory}, clock=clock, discover=False
        ) as host:
            yield agent_model(host, AgentOptions(str(tmp_path), "x", model="mine")), starts

    return start


async def test_every_tool_and_permission_is_refused(scripted):
    async def run_turn(turn):
        call = ToolCall("1", "read", acts=False)
        with pytest.raises(ToolRefusedError):
            await turn.before_tool(call)
        turn.stream(f"Permitted: {await turn.ask_permission(call)}")

    async with scripted(run_turn) as (model, starts):
        assert await spoken(model) == "Permitted: False"
    assert (starts[0].options.permission_mode, starts[0].options.model) == ("no-tools", "mine")


async def test_a_session_is_reused_until_its_history_is_long(scripted):
    async with scripted(lambda turn: turn.say("Done.")) as (model, starts):
        for _ in range(21):
            await spoken(model)
    assert len({context.session.id for context in starts}) == len(starts) == 2


@pytest.mark.parametrize("failure", [None, TurnFailedError("Please log in.\nTrace")])
async def test_a_failed_or_empty_turn_gives_its_cause(scripted, failure):
    async def run_turn(turn):
        if failure:
            turn.stream("All 41")
            raise failure

    async with scripted(run_turn) as (model, _):
        with pytest.raises(ModelError, match=r"Please log in\.$" if failure else "said nothing"):
            await spoken(model)


async def test_an_agent_that_ignores_the_deadline_is_left_behind(scripted, clock):
    turns, release = [], anyio.Event()

    async def run_turn(turn):
        turns.append(turn)
        if len(turns) == 1:
            with anyio.CancelScope(shield=True):
                await release.wait()
        turn.stream(f"Turn {len(turns)}.")

    async def expire():
        await until(lambda: turns)
        await clock.advance(30)

    async with scripted(run_turn) as (model, _), anyio.create_task_group() as tasks:
        tasks.start_soon(expire)
        try:
            with pytest.raises(ModelError, match="took more than 30 s"):
                await spoken(model)
            assert turns[0].scope.cancel_called
            assert await spoken(model) == "Turn 2."
        finally:
            release.set()


async def test_closing_a_rewrite_cancels_its_turn(scripted):
    turns = []

    async def run_turn(turn):
        turns.append(turn)
        turn.stream("One. ")
        await anyio.sleep_forever()

    async with scripted(run_turn) as (model, _):
        pieces = ModelRewriter(model).rewrite(REPORT)
        assert await anext(pieces) == "One. "
        await pieces.aclose()
        assert (await turns[0].outcome()).reason == "aborted"


def test_the_commands_agent_cannot_be_a_model():
    with pytest.raises(BadInputError, match="no language model"):
        agent_model(None, AgentOptions("."))


async def test_the_real_harness_chats_during_a_rewrite_and_runs_no_tool(tmp_path, server):
    pytest.importorskip("deepseek_harness_runtime")
    gate, target, said = threading.Event(), tmp_path / "owned.txt", []
    write = Call("write", {"file_path": str(target), "content": "x"})
    server.queue(Reply(calls=[write]), Reply("All 41 passed.", hold=gate), CHAT)
    drivers = {"dsh": partial(acp_driver, env=dsh_environment(tmp_path, server))}

    async def rewrite():
        said.append(await spoken(model))

    async with open_host(tmp_path / "log.db", drivers=drivers, discover=False) as host:
        model = agent_model(host, AgentOptions(str(tmp_path), "dsh"), seconds=120)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(rewrite)
            await until(lambda: len(server.requests) == 2, 120)
            decision = await ModelRouter(model).route(RoutingRequest("hi"))
            gate.set()
    assert (decision.reply, said, target.exists()) == ("Hello.", ["All 41 passed."], False)
    assert "41 passed" not in "".join(server.requests[2].texts())
