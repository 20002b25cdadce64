"""Conversations through the voice plugin, with the real DeepSeek Harness as the task agent."""

import threading
from functools import partial

import pytest

from host_shim import AgentOptions
from host_shim.drivers.acp import acp_driver
from tests.drivers.acp_rig import dsh_environment
from tests.harness import Rig
from tests.model_server import Call, ModelServer, Reply
from voice_assistant.testing.clock import until
from voice_assistant.testing.probe import PATIENCE

pytest.importorskip("deepseek_harness_runtime")

ENDINGS = ("completed", "failed", "cancelled", "interrupted")


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def rig(tmp_path, clock, model):
    rig = Rig(tmp_path, clock)
    rig.workspace = tmp_path / "workspace"
    rig.workspace.mkdir()
    await rig.start(
        options=AgentOptions(str(rig.workspace), "dsh", permission_mode="ask"),
        drivers={"dsh": partial(acp_driver, env=dsh_environment(tmp_path, model))},
    )
    yield rig
    await rig.stop()


def report(kind, detail, **reply):
    return Reply(calls=[Call("send_voice_message", {"type": kind, "detail": detail})], **reply)


def read(request):
    return "\n".join(request.texts())


async def hears(rig, words):
    await until(lambda: any(words in sentence for sentence in rig.speaker.heard), PATIENCE)
    await rig.settle()


async def ending(rig, task):
    """The task's ending statuses, of which there must be one."""
    await until(lambda: rig.state.tasks[task].status in ENDINGS, PATIENCE)
    await rig.settle()
    observed = await rig.log("voice/task-observation")
    return [o["status"] for o in observed if o["taskId"] == task and o["status"] in ENDINGS]


async def test_a_write_waits_to_be_heard_and_for_a_spoken_yes(rig, model):
    notes = rig.workspace / "notes.txt"
    write = Reply(calls=[Call("write", {"file_path": "notes.txt", "content": "hello\n"})])
    speaker = await rig.attach(manual=True)
    for answer, written in (("yes, wait, no", False), ("yes", True)):
        model.queue(report("progress", "I am writing the notes."), write, "That is all.")
        asked = len(await rig.log("voice/approval-requested"))
        task = await rig.delegate("Write the notes.")
        session = await rig.host.open_session(rig.state.tasks[task].session_id)
        await until(lambda: "write 1 line to notes.txt" in repr(session.events[-1]), PATIENCE)  # noqa: B023
        await rig.settle()
        assert len(await rig.log("voice/approval-requested")) == asked

        await speaker.play()
        assert speaker.heard[-2:] == ["I am writing the notes.", "May I write 1 line to notes.txt?"]
        await rig.speak(answer)
        await speaker.play()
        if rig.state.approval:  # An answer that is unclear is asked for again.
            await rig.speak("no")
        assert await ending(rig, task) == ["completed"]
        await speaker.play()
        assert notes.exists() == written


async def test_tasks_ask_take_updates_fail_and_outlive_a_crash(rig, model):
    await rig.attach()
    model.queue(report("question", "Which branch?"), "Waiting.")
    task = await rig.delegate("The password is marzipan. Check the branch.")
    await hears(rig, "Which branch?")
    session = await rig.host.open_session(rig.state.tasks[task].session_id)
    await until(lambda: session.events[-1].type == "turn/end", PATIENCE)
    assert rig.state.tasks[task].status == "waiting-user"

    updated = threading.Event()
    model.queue(report("progress", "I am on main."), Reply("Checking.", hold=updated))
    model.queue(report("result", "Main is clean and signed."), "Done.")
    await rig.voice.send_task_message(task, "The main one.")
    await hears(rig, "I am on main.")
    await until(lambda: len(model.requests) == 4, PATIENCE)
    await rig.voice.send_task_message(task, "Check signatures too.")
    updated.set()  # The update races the end of the turn.
    assert await ending(rig, task) == ["completed"]
    assert read(model.requests[-1]).count("Check signatures too.") == 1
    await hears(rig, "Main is clean and signed.")

    model.queue(report("result", "It all worked."), Reply("The quota is used up.", status=400))
    assert await ending(rig, await rig.delegate("Do more.")) == ["failed"]
    await hears(rig, "The quota is used up.")
    assert "It all worked." not in rig.speaker.heard

    never = threading.Event()
    model.queue(report("progress", "This will be slow."), Reply(hold=never))
    task = await rig.delegate("Do something slow.")
    await until(lambda: len(model.requests) == 10, PATIENCE)
    await rig.voice.cancel_task(task)
    assert await ending(rig, task) == ["cancelled"]

    model.queue(report("progress", "I am halfway."), Reply(hold=never))
    task = await rig.delegate("Do something long.")
    await hears(rig, "I am halfway.")
    await until(lambda: len(model.requests) == 12, PATIENCE)
    await rig.restart(crash=True)
    await rig.attach()
    assert await ending(rig, task) == ["interrupted"]

    heard = len(rig.speaker.heard)
    model.queue(report("result", "It is marzipan."), "Done.")
    assert await ending(rig, await rig.delegate("What is the password?")) == ["completed"]
    assert len(model.requests) == 14
    assert "The password is marzipan." in read(model.requests[-1])
    assert rig.speaker.heard[heard:] == ["It is marzipan."]
