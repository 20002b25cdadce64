"""Whole conversations with each real agent. Each is long, as an agent takes seconds to start."""

import base64
import threading

import pytest

from tests.agents.script import Fail, Own, Run, Say, Write, report
from voice_assistant.app.server.forking import fork_conversation

PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
INSTEAD = "What should I do instead?"


async def test_reports_questions_permissions_and_updates(agent, model, voice):
    notes, ran = agent.workspace / "notes.txt", agent.workspace / "ran"
    await voice.open("ask")

    model.queue(report("question", "Which branch?"), "Waiting.")
    task = await voice.delegate("Make the file.")
    await voice.hears("Which branch?")
    await voice.turn_ended(task)
    assert voice.state.tasks[task].status == "waiting-user"
    assert "They hear only what you send with send_voice_message." in model.requests[0].text

    model.queue(report("progress", "I am on main."), Run("touch ran", escalate=True))
    model.queue(report("result", "The file is there."), "Done.")
    await voice.voice.send_task_message(task, "The main one.")
    assert "touch ran" in (await voice.asked()).call.detail
    assert "I am on main." in voice.speaker.heard and not ran.exists()
    await voice.speak("yes")
    assert await voice.ending(task) == "completed"
    await voice.hears("The file is there.")
    assert ran.exists() and len(await voice.log("voice/approval-requested")) == 1

    # A no ends Codex's turn. The others' models are told of it, and go on.
    model.queue(Write(notes, "hi\n"))
    task = await voice.delegate("Write the notes.")
    await voice.asked()
    model.queue("I left the notes alone.")
    await voice.speak("no")
    if agent.name == "codex":
        await voice.hears(INSTEAD)
        await voice.turn_ended(task)
        assert voice.state.tasks[task].status == "waiting-user"
        await voice.voice.send_task_message(task, "Leave them alone.")
    assert await voice.ending(task) == "completed"
    await voice.hears("I left the notes alone.")

    # A new instruction in place of an answer is a no as well, and must not be lost with the turn.
    model.queue(Write(notes, "hi\n"))
    task = await voice.delegate("Write the notes after all.")
    await voice.asked()
    model.respond = answer_once_told("Count the files instead.", "There is one file.")
    await voice.voice.send_task_message(task, "Count the files instead.")
    assert await voice.ending(task) == "completed"
    await voice.hears("There is one file.")
    assert model.requests[-1].text.count("Count the files instead.") == 1
    assert not notes.exists()

    updated = threading.Event()
    model.queue(report("progress", "I am checking."), report("progress", "Nearly.", hold=updated))
    model.respond = answer_once_told("Check signatures too.", "It is clean and signed.")
    task = await voice.delegate("Check the branch.")
    await voice.until(lambda: not model.steps)
    await voice.voice.send_task_message(task, "Check signatures too.")
    updated.set()
    assert await voice.ending(task) == "completed"
    await voice.hears("It is clean and signed.")
    assert model.requests[-1].text.count("Check signatures too.") == 1

    model.respond = Fail("The quota is used up.")
    assert await voice.ending(await voice.delegate("Do more.")) == "failed"
    await voice.hears("The quota is used up.")
    assert "load my tools" not in " ".join(voice.speaker.heard)
    assert voice.speaker.heard.count(INSTEAD) <= 2 * (agent.name == "codex")


def answer_once_told(words, answer):
    return lambda request: answer if words in request.text else report("progress", "Still at it.")


async def test_a_picture_a_cancel_a_kill_and_a_fork(agent, model, voice):
    never = threading.Event()
    await voice.open("allow")

    model.queue("It is red.")
    await voice.voice.hold_file("dot.png", "image/png", PICTURE)
    task = await voice.delegate("The password is marzipan. What colour is this?")
    assert await voice.ending(task) == "completed"
    assert [base64.b64decode(each) for each in model.requests[0].texts("picture")] == [PICTURE]

    model.queue(Say("Too late.", hold=never))
    task = await voice.delegate("Do something slow.")
    await voice.until(lambda: not model.steps)
    await voice.voice.cancel_task(task)
    assert await voice.ending(task) == "cancelled"

    model.queue(report("progress", "I am halfway."), Say("Too late.", hold=never))
    task = await voice.delegate("Do something long.")
    await voice.until(lambda: not model.steps)
    await voice.restart(crash=True)
    await voice.attach()
    assert await voice.ending(task) == "interrupted"

    heard, requests = len(voice.speaker.heard), len(model.requests)
    model.queue("It is marzipan.")
    assert await voice.ending(await voice.delegate("What is the password?")) == "completed"
    assert voice.speaker.heard[heard:] == ["It is marzipan."]
    [resumed] = model.requests[requests:]
    assert "It is red." in resumed.texts("assistant")

    last = len(await voice.log()) - 1
    await voice.attach(await fork_conversation(voice.host, "talk", last))
    model.queue("It is still marzipan.")
    assert await voice.ending(await voice.delegate("And in the fork?")) == "completed"
    await voice.hears("It is still marzipan.")
    forked = model.requests[-1]
    if agent.name == "gemini":  # It cannot fork.
        await voice.hears("without its earlier conversation")
        assert "The password is marzipan." in forked.text
    else:
        assert "It is marzipan." in forked.texts("assistant")
        assert voice.speaker.heard == ["It is still marzipan."]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
async def test_a_no_to_a_plan_waits_for_what_to_do_instead(model, voice):
    await voice.open("plan")
    model.queue(Own("ExitPlanMode", {"plan": "Delete the tests."}), "I will keep them.")
    task = await voice.delegate("Make the build green.")
    await voice.asked()
    await voice.speak("no")
    await voice.hears(INSTEAD)
    await voice.turn_ended(task)
    assert voice.state.tasks[task].status == "waiting-user"
    await voice.voice.send_task_message(task, "Keep the tests.")
    assert await voice.ending(task) == "completed"
    await voice.hears("I will keep them.")
