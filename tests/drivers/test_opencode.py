"""The real opencode, with a scripted model."""

import json
import socket
import threading
from functools import partial

import pytest

from host_shim.api import AgentOffer, Thought, TurnUsage
from host_shim.drivers.acp import acp_driver
from host_shim.drivers.acp.outside import adopt, outside_sessions
from tests.drivers.acp_rig import open_rig
from tests.model_server import INPUT_TOKENS, Call, ModelServer, Reply
from voice_assistant.testing import until
from voice_assistant.testing.probe import GUIDANCE

TURNED_OFF = (
    *("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"),
    *("SHARE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "PROJECT_CONFIG"),
)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def proxy():
    """Where any request beyond loopback would arrive. None may."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError), listener.accept()[0] as caller:
            pytest.fail(f"opencode tried to leave the machine: {caller.recv(200)}")


@pytest.fixture
def env(program, tmp_path, model, proxy):
    program("opencode")
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": model.openai_url, "apiKey": "scripted"},
        "models": {"first": {}, "second": {}},
    }
    config = {
        "provider": {"scripted": provider},
        "enabled_providers": ["scripted"],
        "model": "scripted/first",
        "agent": {"title": {"disable": True}},
    }
    home = tmp_path / "home"
    return {
        "HOME": str(home),
        **{f"XDG_{name}_HOME": str(home / name) for name in ("CONFIG", "DATA", "CACHE", "STATE")},
        **{f"OPENCODE_DISABLE_{name}": "1" for name in TURNED_OFF},
        "OPENCODE_PURE": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "HTTP_PROXY": proxy,
        "HTTPS_PROXY": proxy,
        "npm_config_offline": "true",
    }


@pytest.fixture
def opencode(tmp_path, env):
    return partial(
        open_rig, tmp_path, "opencode", drivers={"opencode": partial(acp_driver, env=env)}
    )


async def test_the_whole_path(opencode, model):
    def report(request):
        arguments = {"type": "progress", "detail": "Half done."}
        return Reply(calls=[Call(request.tool("tell_user"), arguments)], hold=steered)

    steered = threading.Event()
    async with opencode(permission_mode="ask", model="second") as rig:
        notes = rig.workspace / "notes.txt"
        write = Reply("I will write.", [Call("write", {"filePath": str(notes), "content": "hi\n"})])

        model.queue(write)
        await rig.run("The password is marzipan. Write the notes.")
        assert not notes.exists()
        assert [(call.name, call.summary) for call in rig.asked] == [
            ("edit", "write 1 line to notes.txt")
        ]
        assert "+hi" in rig.asked[0].detail
        assert model.requests[0].body["model"] == "second"
        assert GUIDANCE in model.requests[0].system

        rig.allow = True
        model.queue(write, report, "Done.")
        await rig.send("Try again.")
        await rig.until(lambda: len(model.requests) == 3)
        steer = await rig.steer("Keep it short.")
        steered.set()
        assert (await rig.end()).reason == "completed"
        assert notes.read_text() == "hi\n"
        assert rig.reports == [("progress", "Half done.")]
        assert [call.name for call in rig.calls] == ["edit", "edit", "tell_user"]
        assert rig.turn_of(steer) == [1]
        assert "Keep it short." in model.requests[-1].tool_results[-1]

        model.queue(Reply("The model is out of order.", status=400))
        failed = await rig.run("Go on.")
        assert failed.reason == "error"
        assert "The model is out of order." in failed.cause

        model.queue(Reply(["Thinking.", threading.Event()]))
        await rig.send("Take your time.")
        await rig.until(lambda: "Thinking." in rig.streamed)
        await rig.cancel()
        assert (await rig.end()).reason == "aborted"

    model.queue("It is marzipan.")
    async with opencode(permission_mode="no-tools") as rig:
        await rig.complete("What is the password?")
        assert "marzipan" in model.requests[-1].texts("user")[0]
        assert model.requests[-1].tool_names == []
        assert rig.streamed == "It is marzipan."


async def test_read_only_refuses_and_allow_does_not_ask(opencode, model):
    for mode, done in (("read-only", False), ("allow", True)):
        async with opencode(permission_mode=mode) as rig:
            notes, ran = rig.workspace / "notes.txt", rig.workspace / "ran"
            write = Call("write", {"filePath": str(notes), "content": "hi\n"})
            run = Call("bash", {"command": "touch ran", "description": "Make a file"})
            model.queue(Reply(calls=[write, run]), "That is all.")
            await rig.complete("Write the notes.")
            assert (notes.exists(), ran.exists(), rig.asked) == (done, done, [])


async def test_its_sessions_are_forked_listed_and_taken_up(opencode, env, model):
    model.queue(Reply("Noted.", thought="I must remember it."), "In the fork.", "Taken up.")
    async with opencode() as rig:
        await rig.complete("The password is marzipan.")
        assert [each.text for each in rig.logged(Thought)] == ["I must remember it."]
        assert rig.logged(TurnUsage)[0].usage.input_tokens == INPUT_TOKENS
        offer = (await until(lambda: rig.logged(AgentOffer)))[-1]
        assert "init" in offer.commands and "scripted/second" in offer.choices[0].values
        await rig.host.archive.fork("task", "fork", through=len(rig.session.events) - 1)
        [original] = await outside_sessions(rig.session.options, rig.host.clock, env=env)
        await adopt(await rig.host.open_session("adopted"), "opencode", original.id)

    for session in ("fork", "adopted"):
        async with opencode(session=session) as rig:
            await rig.complete("Go on.")
            assert model.requests[-1].texts() == ["The password is marzipan.", "Noted.", "Go on."]
            assert not rig.reports
