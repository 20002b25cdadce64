import json
import os
import signal
import subprocess
import sys
import threading
from functools import partial

import anyio
import pytest
from anthropic import AsyncAnthropic
from openai import AsyncOpenAI
from pydantic import BaseModel
from pydantic_ai import Agent, ApprovalRequired, RunContext
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import ToolAnnotations

from host_shim.api import AssistantMessage, InboxClaimed, ToolFinished, ToolStarted, TurnEnd
from host_shim.drivers.model import model_driver
from host_shim.drivers.model.driver import SILENCE_SECONDS
from tests.drivers.commands_rig import open_rig, write
from tests.model_server import Call, ModelServer, Reply
from voice_assistant.testing.clock import until

MAKEFILE = """\
test:
\t@echo '1 failed, 2 passed in 0.1s'; exit 1
deploy:
\t@touch deployed
build:
\t@echo x >> builds; sleep 60
"""


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def model(request, server):
    if getattr(request, "param", "openai") == "openai":
        async with AsyncOpenAI(base_url=server.openai_url, api_key="x", max_retries=0) as client:
            yield OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=client))
    else:
        async with AsyncAnthropic(base_url=server.url, api_key="x", max_retries=0) as client:
            yield AnthropicModel("scripted", provider=AnthropicProvider(anthropic_client=client))


both_dialects = pytest.mark.parametrize("model", ["openai", "anthropic"], indirect=True)


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "project", {"notes.txt": "one\nThe Otter\n", "Makefile": MAKEFILE})


@pytest.fixture
def start(project, model):
    def start(agent=None, **options):
        driver = partial(model_driver, model=model, agent=agent)
        return open_rig(project, driver, preset="model", **options)

    return start


def calls(*names_and_arguments):
    return Reply(calls=[Call(*each) for each in names_and_arguments])


def assert_valid(request):
    """Each call is answered before anything else is said."""
    owed = 0
    for message in request.messages:
        assert (message.role == "tool") == (owed > 0), request.messages
        owed += len(message.calls) - (message.role == "tool")
    assert owed == 0


@both_dialects
async def test_text_streams_and_history_only_grows_across_a_restart(start, server):
    rest = threading.Event()
    look = Reply(["I will ", rest, "look."], calls=[Call("read_file", {"path": "notes.txt"})])
    server.queue(look, "An otter.", "Still an otter.")
    async with start() as rig:
        await rig.send("What is in the notes?")
        await until(lambda: rig.streamed == ["I will "])
        rest.set()
        assert (await rig.end()).reason == "completed"
        assert [m.text for m in rig.logged(AssistantMessage)] == ["I will look.", "An otter."]
        assert [(call.name, call.acts) for call in rig.gated] == [("read_file", False)]
    async with start() as rig:
        await rig.turn("And now?")
    first, second, third = server.requests
    assert second.tool_results == ["1: one\n2: The Otter"]
    assert second.messages[:1] == first.messages
    assert third.messages[:3] == second.messages
    assert third.texts()[3:] == ["An otter.", "And now?"]
    assert first.system == third.system


async def test_a_scoped_tool_and_its_guidance_come_and_go(start, server):
    server.queue(calls(("report", {"type": "result", "detail": "Done."})), "", "Hello.")
    async with start() as rig:
        assert await rig.ask("Work.") == "Done."
        assert len(rig.logged(ToolStarted)) == 1
        rig.remove_tool()
        assert (await rig.turn("Hi.")).reason == "completed"
    first, _, last = server.requests
    assert "report" in first.tool_names and "Report often." in first.system
    assert "report" not in last.tool_names and "Report often." not in last.system


@pytest.mark.parametrize("step", [{"calls": [Call("list_files")]}, {"text": "Done."}])
async def test_a_steer_joins_the_turn_at_its_next_step_even_the_last(start, server, step):
    hold = threading.Event()
    server.queue(Reply(hold=hold, **step), "Noted.", "Yes.")
    async with start() as rig:
        await rig.send("Look around.")
        await until(lambda: server.requests)
        await rig.steer("Only the notes.")
        hold.set()
        await rig.end()
        assert [claim.turn for claim in rig.logged(InboxClaimed)] == [0, 0]
        await rig.turn("Sure?")
    assert server.requests[1].last_text == "Only the notes."
    assert server.requests[2].texts("user") == ["Look around.", "Only the notes.", "Sure?"]


@both_dialects
@pytest.mark.parametrize(
    ("reply", "reason", "cause"),
    [
        (Reply("slow\ndown", status=429), "error", "rate of requests (HTTP 429): slow down"),
        (Reply("bad key sk-1", status=401), "error", "did not accept the key (HTTP 401)."),
        (Reply(status=500), "error", "HTTP 500"),
        (Reply(malformed=True), "error", "could not be used"),
        (Reply("Half", calls=[Call("list_files")], cut=True), "error", "cut short"),
        (Reply("Half", cut="drop"), "error", "cut short"),
        (Reply("Half", calls=[Call("list_files")], length=True), "max-tokens", "length"),
    ],
)
async def test_a_failure_ends_the_turn_with_its_cause(start, server, reply, reason, cause):
    server.queue(reply, "Fine.")
    async with start() as rig:
        end = await rig.turn("First.")
        assert end.reason == reason
        assert cause in end.cause and "\n" not in end.cause and "sk-1" not in end.cause
        assert not rig.logged(ToolStarted)
        assert (await rig.turn("Second.")).reason == "completed"
    assert_valid(server.requests[-1])
    assert "First." in server.requests[-1].texts()[0]


@pytest.mark.parametrize("midway", [False, True])
async def test_a_silent_model_times_out(start, server, clock, midway):
    never = threading.Event()
    server.queue(Reply(["So ", never]) if midway else Reply(hold=never), "Back.")
    async with start(clock=clock) as rig:
        await rig.send("Hello?")
        await until(lambda: rig.streamed if midway else server.requests)
        await clock.advance(SILENCE_SECONDS)
        end = await rig.end()
        assert (end.reason, end.cause) == ("error", "The model sent nothing for 180 seconds.")
        assert (await rig.turn("Again.")).reason == "completed"


async def test_broken_calls_are_sent_back_and_then_end_the_turn(start, server):
    server.respond = lambda _: calls(("read_file", "{not json"))
    async with start() as rig:
        assert "could not be used" in (await rig.turn("Read.")).cause
        assert len(server.requests) == 3
        server.queue("Sorry.")
        assert (await rig.turn("Again.")).reason == "completed"
    assert_valid(server.requests[-1])


@pytest.mark.parametrize("agent", [None, Agent()])
async def test_without_a_model_the_turn_says_so(project, monkeypatch, agent):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    async with open_rig(project, partial(model_driver, agent=agent), preset="model") as rig:
        assert "has no model" in (await rig.turn("Hello.")).cause


async def test_a_cancel_in_mid_reply_keeps_what_was_said(start, server):
    server.queue(Reply(["I think ", threading.Event()]), "Yes.")
    async with start() as rig:
        await rig.send("Think.")
        await until(lambda: rig.streamed)
        await rig.agent.cancel({"kind": "user"})
        assert (await rig.end()).reason == "aborted"
        await rig.turn("There?")
    assert server.requests[1].texts() == ["Think.", "I think ", "There?"]


READ_THEN_BUILD = (("read_file", {"path": "notes.txt"}), ("run_command", {"name": "make build"}))


def assert_only_the_build_was_lost(request, project):
    assert_valid(request)
    read, build = request.tool_results
    assert "The Otter" in read and "Interrupted" in build
    assert (project / "builds").read_text() == "x\n"


@both_dialects
async def test_a_cancel_in_mid_tool_keeps_finished_results(start, server, project, program):
    program("make")
    server.queue(calls(*READ_THEN_BUILD), "Stopped.")
    async with start() as rig:
        await rig.send("Build.")
        await until((project / "builds").exists)
        await rig.agent.cancel({"kind": "user"})
        assert (await rig.end()).reason == "aborted"
        assert [result.failed for result in rig.logged(ToolFinished)] == [False, True]
        await rig.turn("What happened?")
    assert_only_the_build_was_lost(server.requests[-1], project)


DOOMED = """
import functools, pathlib, sys, anyio
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from host_shim.drivers.model import model_driver
from tests.drivers.commands_rig import open_rig
async def main():
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=sys.argv[2], api_key="x"))
    driver = functools.partial(model_driver, model=model)
    async with open_rig(pathlib.Path(sys.argv[1]), driver, preset="model") as rig:
        await rig.turn("Build.")
anyio.run(main)
"""


async def test_a_kill_in_mid_tool_leaves_a_valid_history(start, server, project, program, request):
    program("make")
    server.queue(calls(*READ_THEN_BUILD), "Stopped.")
    argv = [sys.executable, "-c", DOOMED, project, server.openai_url]
    with subprocess.Popen(argv, cwd=request.config.rootpath) as host:
        try:
            await until((project / "builds").exists, 60)
        finally:
            os.kill(host.pid, signal.SIGKILL)
    async with start() as rig:
        assert [end.reason for end in rig.logged(TurnEnd)] == ["interrupted"]
        await rig.turn("What happened?")
    assert_only_the_build_was_lost(server.requests[-1], project)


async def test_files_are_confined_to_the_workspace_and_bounded(start, server, project):
    write(project, {"../secret": "otter key", ".env": "otter key", "long": "word\n" * 50_000})
    write(project, {"binary": "otter\0", "src/a.py": "otter = 1"})
    (project / "link").symlink_to(project.parent / "secret")
    paths = ["../secret", str(project.parent / "secret"), "link", ".env", "binary", "src", "gone"]
    server.queue(
        calls(
            *(("read_file", {"path": path}) for path in paths),
            ("list_files", {"path": ".."}),
            ("search_files", {"text": "OTTER"}),
            ("read_file", {"path": "long"}),
            ("read_file", {"path": "long", "first_line": 50_000}),
        ),
        "Done.",
    )
    async with start() as rig:
        await rig.turn("Look.")
        assert [result.failed for result in rig.logged(ToolFinished)] == [True] * 8 + [False] * 3
    *refused, found, long, end = server.requests[-1].tool_results
    assert not any("otter" in text for text in refused)
    assert found == "notes.txt:2: The Otter\nsrc/a.py:1: otter = 1"
    assert len(long) < 21_000 and long.endswith("[There is more.]")
    assert end == "50000: word"


@pytest.mark.parametrize("permits", [False, True])
async def test_only_declared_commands_run_and_acting_ones_ask(
    start, server, project, program, permits
):
    program("make")
    names = ("make test", "make deploy", "make test; touch injected")
    server.queue(calls(("list_commands",), *(("run_command", {"name": n}) for n in names)), "Done.")
    async with start() as rig:
        rig.permits = permits
        await rig.turn("Test and deploy.")
        assert [call.name for call in rig.asked] == ["make deploy"]
    listing, tests, deploy, invented = server.requests[-1].tool_results
    assert "make deploy (needs permission)" in listing
    assert tests.startswith("1 test failed and 2 passed.")
    assert ("did not run" not in deploy) == (project / "deployed").exists() == permits
    assert "not a declared command" in invented and not (project / "injected").exists()


@pytest.fixture
def own():
    agent, ran = Agent(instructions="Mind the house."), []

    @agent.tool_plain(metadata={"read_only": True})
    def look():
        ran.append("look")
        return {"lamps": 2}

    @agent.tool_plain(annotations=ToolAnnotations(read_only=True))
    def listen():
        ran.append("listen")

    @agent.tool_plain
    def switch_on(room: str):
        ran.append("switch_on")

    @agent.tool_plain(requires_approval=True)
    def unlock():
        ran.append("unlock")

    @agent.tool
    def pay(ctx: RunContext):
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        ran.append("pay")

    @agent.tool_plain
    def explode():
        raise RuntimeError("The fuse blew.")

    return agent, ran


@pytest.mark.parametrize(
    ("mode", "permits", "asked", "expected"),
    [
        (None, False, {"unlock", "pay"}, {"switch_on"}),
        ("ask", True, {"unlock", "pay"}, {"switch_on", "unlock", "pay"}),
        ("allow", False, set(), {"switch_on", "unlock", "pay"}),
        ("read-only", True, set(), set()),
    ],
)
async def test_own_tools_follow_the_permission_mode(
    start, server, own, mode, permits, asked, expected
):
    agent, ran = own
    wanted = [("look",), ("listen",), ("switch_on", {"room": "hall"}), ("unlock",), ("pay",)]
    server.queue(calls(*wanted), "Done.")
    async with start(agent, permission_mode=mode) as rig:
        rig.permits = permits
        assert (await rig.turn("Go.")).reason == "completed"
        assert sorted(ran) == sorted({"look", "listen", *expected})
        assert {call.name for call in rig.asked} == asked
        assert {call.name for call in rig.gated if not call.acts} == {"look", "listen"}
        assert expected <= {call.name for call in rig.gated if call.acts}
        assert json.loads(rig.logged(ToolFinished)[0].output) == {"lamps": 2}
    assert "Mind the house." in server.requests[0].system
    assert "read_file" not in server.requests[0].tool_names
    assert_valid(server.requests[-1])


async def test_an_own_tool_that_takes_a_command_is_asked_about_by_what_that_does(
    start, server, own
):
    agent, ran = own

    @agent.tool_plain(requires_approval=True)
    def shell(command: str):
        ran.append(command)

    server.queue(calls(("shell", {"command": "rm -r build"})), "Done.")
    async with start(agent) as rig:
        rig.permits = False
        await rig.turn("Go.")
    assert [(c.summary, c.grants) for c in rig.asked] == [("use shell to delete build", ())]
    assert not ran


async def test_a_refused_or_broken_tool_is_told_to_the_model(start, server, own):
    agent, ran = own
    server.queue(calls(("switch_on", {"room": "hall"}), ("explode",)), "Neither worked.")
    async with start(agent) as rig:
        rig.refuses = {"switch_on"}
        assert (await rig.turn("Go.")).reason == "completed"
    refused, broken = server.requests[-1].tool_results
    assert not ran and "The user said no." in refused and "The fuse blew." in broken


async def test_a_cancel_while_permission_is_pending_runs_nothing(start, server, own):
    agent, ran = own
    server.queue(calls(("unlock",)), "Fine.")
    async with start(agent) as rig:

        async def undecided(call):
            rig.asked.append(call)
            await anyio.sleep_forever()

        rig.permit = undecided
        await rig.send("Unlock.")
        await until(lambda: rig.asked)
        await rig.agent.cancel({"kind": "user"})
        assert (await rig.end()).reason == "aborted"
        await rig.turn("Hello.")
    assert not ran
    assert_valid(server.requests[-1])


async def test_a_structured_output_becomes_the_agents_text(start, server):
    class Weather(BaseModel):
        degrees: int

    server.respond = lambda request: calls((request.tool("final_result"), {"degrees": 7}))
    async with start(Agent(output_type=Weather, system_prompt="Be exact.")) as rig:
        await rig.turn("How warm?")
        await rig.turn("And now?")
        assert [m.text for m in rig.logged(AssistantMessage)] == ['{"degrees":7}'] * 2
    assert_valid(server.requests[-1])
    assert server.requests[-1].system.count("Be exact.") == 1
    assert "Interrupted" not in server.requests[-1].tool_results[0]
