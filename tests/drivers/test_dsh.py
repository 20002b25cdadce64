"""The real DeepSeek Harness runtime, with a scripted model."""

import json
import os
import signal
import sys
import threading
from functools import partial
from pathlib import Path

import anyio
import pytest

from host_shim.api import AgentOffer, File, Thought, TurnUsage
from host_shim.drivers.acp import acp_driver
from tests.drivers.acp_rig import dsh_environment, is_running, open_rig
from tests.model_server import INPUT_TOKENS, Call, ModelServer, Reply
from voice_assistant.testing.clock import until
from voice_assistant.testing.probe import GUIDANCE, PATIENCE

pytest.importorskip("deepseek_harness_runtime")


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def dsh(tmp_path, model):
    driver = partial(acp_driver, env=dsh_environment(tmp_path, model))
    return partial(open_rig, tmp_path, "dsh", drivers={"dsh": driver})


def write(path, content="hello\n", text="", **more):
    return Reply(text, [Call("write", {"file_path": path, "content": content, **more})])


def bash(command, **more):
    return Reply(calls=[Call("bash", {"command": command, "description": "Run it", **more})])


def heard(request):
    return "\n".join(request.texts())


async def test_its_own_tools_are_held_then_edit_the_workspace(dsh, model):
    edit = {"file_path": "notes.txt", "old_string": "hello", "new_string": "goodbye"}
    model.queue(
        write("notes.txt", text="I will write it."),
        Reply(calls=[Call("read", {"file_path": "notes.txt"}, id="reused")]),
        Reply(calls=[Call("edit", edit, id="reused")]),
        "Done.",
    )
    async with dsh() as rig:
        rig.gate = anyio.Event()
        await rig.send("Write the notes.")
        await rig.until(lambda: rig.held)
        assert rig.said == ["I will write it."]
        assert not (rig.workspace / "notes.txt").exists()
        assert rig.agent.quiet_since is None
        rig.gate.set()
        assert (await rig.end()).reason == "completed"
        assert (rig.workspace / "notes.txt").read_text() == "goodbye\n"
        assert [(c.name, c.summary, c.acts) for c in rig.calls] == [
            ("edit", "write 1 line to notes.txt", True),
            ("read", "read notes.txt", False),
            ("edit", "edit notes.txt, adding 1 line and removing 1", True),
        ]
        assert rig.calls[2].detail.endswith("-hello\n+goodbye")
        assert rig.held == rig.calls
        assert [(r.call_id, r.failed) for r in rig.results] == [(c.id, False) for c in rig.calls]
        assert "hello" in rig.results[1].output
        assert rig.said == ["I will write it.", "Done."]
        assert not rig.asked

        rig.refusal = "The user said to wait."
        model.queue(write("other.txt"), "I stopped.")
        await rig.complete("Write another.")
        assert not (rig.workspace / "other.txt").exists()
        assert "The user said to wait." in model.requests[-1].tool_results[-1]


async def test_a_scoped_tool_and_its_guidance_come_and_go(dsh, model):
    report = Reply(calls=[Call("tell_user", {"type": "progress", "detail": "Half done."})])
    model.queue(report, "Done.", report, "Gone.")
    async with dsh() as rig:
        await rig.complete("Work.")
        assert rig.reports == [("progress", "Half done.")]
        assert [call.name for call in rig.calls] == ["tell_user"]
        assert GUIDANCE in model.requests[0].system
        assert model.requests[1].tool_results == ["delivered"]

        rig.remove_tool()
        await rig.complete("Work again.")
        assert len(rig.reports) == 1
        assert "tell_user" not in model.requests[2].tool_names


async def test_steers_are_claimed_by_the_turn_that_reads_them(dsh, model):
    async with dsh() as rig:
        # During a tool call.
        rig.gate = anyio.Event()
        model.queue(write("a.txt"), "Done.")
        await rig.send("Write it.")
        await rig.until(lambda: rig.held)
        first = await rig.steer("Keep it short.")
        await anyio.wait_all_tasks_blocked()
        assert rig.turn_of(first) == []
        rig.gate.set()
        assert (await rig.end()).reason == "completed"
        assert rig.turn_of(first) == [0]
        assert "Keep it short." in heard(model.requests[1])

        # During a step that fails: the harness must give it back, and not run it by itself.
        release = threading.Event()
        model.queue(Reply("The model is out of order.", status=400, hold=release), "Fine.")
        await rig.send("Go on.")
        await rig.until(lambda: len(model.requests) == 3)
        second = await rig.steer("And sign it.")
        await anyio.wait_all_tasks_blocked()
        release.set()
        failed = await rig.end()
        assert failed.reason == "error"
        assert "The model is out of order." in failed.cause
        assert (await rig.end()).reason == "completed"
        assert rig.turn_of(second) == [2]
        assert heard(model.requests[-1]).count("And sign it.") == 1


async def test_a_steer_that_races_the_end_of_the_turn_runs_once(dsh, model):
    model.respond = lambda _: "Noted."
    async with dsh() as rig:
        for number, delay in enumerate((None, 0, 0.001, 0.002, 0.004, 0.008, 0.016, 0.032)):
            release = threading.Event()
            model.queue(Reply([f"Reply {number}.", release]))
            await rig.send("Work.")
            await until(lambda: f"Reply {number}." in rig.streamed, PATIENCE)  # noqa: B023
            if delay is not None:
                release.set()
                await anyio.sleep(delay)
            steer = await rig.steer(f"Steer {number}.")
            release.set()
            await until(lambda: rig.turn_of(steer) and not rig.agent.running)  # noqa: B023
            assert len(rig.turn_of(steer)) == 1
            assert heard(model.requests[-1]).count(steer.text) == 1
            assert rig.said[-2:] == [f"Reply {number}.", "Noted."]
        assert {end.reason for end in rig.ends} == {"completed"}


async def test_cancel_ends_background_jobs_and_keeps_the_history(dsh, model):
    never = threading.Event()
    ticking = "while true; do echo tick >> ticks; sleep 0.02; done"
    model.queue(bash(ticking, run_in_background=True), Reply(["Waiting.", never]), "Here.")
    async with dsh(permission_mode="danger-full-access") as rig:
        ticks = rig.workspace / "ticks"
        await rig.send("Start the ticker.")
        await rig.until(lambda: "Waiting." in rig.streamed and ticks.exists())
        dropped = await rig.steer("Never mind this.")
        await rig.cancel()
        assert (await rig.end()).reason == "aborted"
        size = ticks.stat().st_size
        await rig.complete("Are you there?")
        assert ticks.stat().st_size == size
        assert "Start the ticker." in heard(model.requests[-1])
        assert dropped.text not in heard(model.requests[-1])
        assert not rig.reports


async def test_the_limit_of_tokens_is_its_own_reason(dsh, model):
    model.queue(Reply("And then", length=True))
    async with dsh(model="deepseek-v4-pro") as rig:
        assert (await rig.run("Talk.")).reason == "max-tokens"
        assert rig.said == ["And then"]
        assert model.requests[0].body["model"] == "deepseek-v4-pro"


async def test_a_missing_key_ends_the_turn_with_the_harness_s_message(tmp_path, model):
    env = dsh_environment(tmp_path, model)
    del env["DEEPSEEK_API_KEY"]
    async with open_rig(tmp_path, "dsh", drivers={"dsh": partial(acp_driver, env=env)}) as rig:
        end = await rig.run("Hello.")
    assert end.reason == "error"
    assert "DEEPSEEK_API_KEY" in end.cause


async def test_in_ask_mode_a_write_waits_for_permission(dsh, model):
    async with dsh(permission_mode="ask") as rig:
        for rig.allow in (False, True):
            model.queue(Reply(calls=[Call("glob", {"pattern": "*"})]), write("a.txt"), "Done.")
            await rig.complete("Write it.")
            assert (rig.workspace / "a.txt").exists() == rig.allow
        assert [call.summary for call in rig.asked] == ["write 1 line to a.txt"] * 2
        assert rig.asked[0].detail.endswith("+hello")

        def respond(request):
            if "Write it." in heard(request):
                return "The subagent has it."
            return "The subagent's own words." if request.tool_results else write("nested.txt")

        model.respond = respond
        model.queue(Reply(calls=[Call("subagent", {"description": "Help", "prompt": "Help."})]))
        await rig.complete("Hand it on.")
        assert [call.summary for call in rig.asked[2:]] == [
            "use subagent",
            "write 1 line to nested.txt",
        ]
        assert "own words" not in rig.streamed


async def test_the_mode_decides_a_request_to_leave_the_sandbox(dsh, model):
    wider = {"sandbox_permissions": "workspace-write", "justification": "The user wants it."}
    outside = wider | {"sandbox_permissions": "danger-full-access"}
    async with dsh(permission_mode="read-only") as rig:
        rig.allow = True
        model.queue(write("a.txt"), write("a.txt", **wider), write("a.txt", **outside), "Denied.")
        await rig.complete("Write it.")
        assert not (rig.workspace / "a.txt").exists()
        assert not rig.asked

    # The mode of one run is not left behind for the next.
    async with dsh() as rig:
        rig.answer = anyio.Event()
        model.queue(write("a.txt"), write("b.txt", **outside))
        await rig.send("Try again.")
        await rig.until(lambda: rig.asked)
        assert (rig.workspace / "a.txt").read_text() == "hello\n"
        assert rig.asked[0].summary == "write 1 line to b.txt outside the sandbox"
        assert rig.asked[0].name != rig.calls[0].name
        await rig.cancel()
        assert (await rig.end()).reason == "aborted"
        assert rig.withdrawn == rig.asked
        assert not (rig.workspace / "b.txt").exists()

    async with dsh(permission_mode="allow") as rig:
        model.queue(write("b.txt", **outside), "Written.")
        await rig.complete("One more.")
        assert (rig.workspace / "b.txt").exists()
        assert not rig.asked


async def test_with_no_tools_none_is_offered_or_run(dsh, model):
    model.queue(write("a.txt"), "Only words.")
    async with dsh(permission_mode="no-tools") as rig:
        rig.allow = True
        await rig.complete("Write it.")
        assert model.requests[0].tool_names == []
        assert not (rig.workspace / "a.txt").exists()
        assert rig.said == ["Only words."]


DOOMED_HOST = """
import anyio, pathlib, sys
from tests.drivers.acp_rig import open_rig

async def main():
    async with open_rig(pathlib.Path(sys.argv[1]), "dsh", permission_mode=sys.argv[2]) as rig:
        await rig.complete("The password is marzipan.")
        await rig.send("Start the long job.")
        await rig.until(lambda: "Working." in rig.streamed)
        await rig.steer("Unclaimed when the host died.")
        print("ready", flush=True)
        await anyio.sleep_forever()

anyio.run(main)
"""


async def test_a_killed_host_resumes_with_its_history_and_replays_nothing(dsh, model, tmp_path):
    model.queue(bash("echo $PPID > pid"), "Noted.", Reply(["Working.", threading.Event()]))
    env, sessions = dsh_environment(tmp_path, model), tmp_path / "dsh" / "sessions"
    readable = {"root": str(sessions), "compression": "none"}
    with (tmp_path / "dsh" / "cordis.patch.yml").open("a") as patch:
        print("-", json.dumps({"id": "session-persistence-jsonl", "config": readable}), file=patch)
    async with await anyio.open_process(
        [sys.executable, "-c", DOOMED_HOST, str(tmp_path), "danger-full-access"],
        cwd=Path(__file__).parents[2],
        env=os.environ | env,
        stderr=None,
    ) as host:
        try:
            with anyio.fail_after(PATIENCE):
                await host.stdout.receive()
            [stored] = sessions.rglob("*.jsonl")
            await until(lambda: b"Unclaimed" in stored.read_bytes())
            harness = (tmp_path / "workspace" / "pid").read_text()
            assert is_running(harness)
        finally:
            host.send_signal(signal.SIGKILL)
    await until(lambda: not is_running(harness))

    model.queue("It is marzipan.")
    async with dsh() as rig:
        assert [end.reason for end in rig.ends] == ["completed", "interrupted"]
        await rig.complete("What is the password?")
        assert len(model.requests) == 4
        assert "The password is marzipan." in heard(model.requests[-1])
        assert "Unclaimed" not in json.dumps(model.requests[-1].body)
        assert rig.said == ["Noted.", "It is marzipan."]
        assert rig.streamed == "It is marzipan."
        assert not rig.reports


async def test_its_offer_thinking_tokens_and_nested_calls_are_logged(dsh, model):
    helped = threading.Event()

    def respond(request):
        if "You are a delegated subagent" not in heard(request):
            return Reply("Done.", hold=helped)
        if not request.tool_results:
            return Reply(calls=[Call("read", {"file_path": "notes.txt"})])
        helped.set()
        return "They say hello."

    errand = Call("subagent", {"description": "Read", "prompt": "Read the notes."})
    model.queue(Reply(calls=[errand], thought="A helper can do it."))
    model.respond = respond
    async with dsh() as rig:
        (rig.workspace / "notes.txt").write_text("hello\n")
        digest = await rig.host.archive.keep(rig.session.id, b"marzipan")
        await rig.complete("Read the notes.", File(digest, "paste.txt", "text/plain", 8))
        assert "marzipan" in heard(model.requests[0])
        assert [each.text for each in rig.logged(Thought)] == ["A helper can do it."]
        outer, inner = rig.calls
        assert (outer.parent, inner.parent, set(rig.said)) == (None, outer.id, {"Done."})
        assert rig.logged(TurnUsage)[0].usage.input_tokens == len(model.requests) * INPUT_TOKENS
        [offer] = await until(lambda: rig.logged(AgentOffer))
        choices = {choice.option: list(choice.values) for choice in offer.choices}

    async with dsh(model=choices["model"][-1], effort=choices["effort"][-1]) as rig:
        await rig.complete("Again.")
        assert choices["model"][-1].endswith(model.requests[-1].body["model"])
        assert "ask" in choices["permission_mode"]
