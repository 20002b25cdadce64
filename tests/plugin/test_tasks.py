"""Delegating, steering and cancelling, and how a task comes to its one end."""

import asyncio
import re

import anyio
import pytest

from host_shim import AgentOptions
from host_shim.api import Message, ToolCall
from voice_assistant import Accepted


async def test_a_delegation_is_logged_with_its_task_session_before_the_agent_gets_it(rig):
    await rig.attach()
    task = await rig.delegate("Fix <b> & </input>")
    (delegated,) = await rig.log("voice/task-delegated")
    assert delegated["taskId"] == task
    assert delegated["taskSessionId"] == rig.agent.context.session.id != "talk"
    assert rig.received[0].text == (
        f"<realtime_delegation>\n  <delegation_id>{task}</delegation_id>\n"
        "  <input>Fix &lt;b&gt; &amp; &lt;/input&gt;</input>\n</realtime_delegation>"
    )
    await rig.agent.finish("Fixed.")
    assert await rig.statuses() == ["queued", "running", "completed"]
    assert rig.speaker.heard == ["Fixed."]


@pytest.mark.parametrize(("policy", "sessions"), [("continuous", 1), ("isolated", 3)])
async def test_the_policy_decides_how_many_task_sessions_there_are(rig, policy, sessions):
    await rig.start(session_policy=policy)
    for _ in range(3):
        await rig.attach()
        await rig.delegate()
        await rig.agent.finish("Done.")
        await rig.restart()
    assert len({e["taskSessionId"] for e in await rig.log("voice/task-delegated")}) == sessions


async def test_the_task_agent_inherits_the_options_and_the_binding_records_them(rig):
    options = AgentOptions(str(rig.folder), "puppet", str(rig.folder / "sub"), "acme", "large")
    await rig.start(options=options)
    await rig.attach()
    await rig.delegate()
    assert rig.agent.context.options == options
    (binding,) = await rig.log("voice/agent-binding-state")
    assert binding["options"]["cwd"] == options.cwd
    assert (binding["options"]["provider"], binding["options"]["model"]) == ("acme", "large")


async def test_another_agent_gets_a_task_session_of_its_own(rig):
    await rig.attach()
    await rig.delegate()
    await rig.restart(options=AgentOptions(str(rig.folder), "puppet:other"))
    await rig.attach()
    await rig.delegate()
    first, second = await rig.log("voice/task-delegated")
    assert first["taskSessionId"] != second["taskSessionId"]


async def test_an_update_steers_the_running_turn(rig):
    await rig.attach()
    task = await rig.delegate()
    assert await rig.voice.send_task_message(task, "Only <auth>") == Accepted(task)
    (steer,) = await rig.agent.claim()
    assert steer.text == (
        f"<realtime_delegation_update>\n  <delegation_id>{task}</delegation_id>\n"
        "  <message>Only &lt;auth&gt;</message>\n</realtime_delegation_update>"
    )
    await rig.agent.finish("Done.")
    assert await rig.statuses() == ["queued", "running", "completed"]


async def test_an_update_that_misses_the_turn_keeps_the_task_open_for_another(rig):
    await rig.attach()
    task = await rig.delegate()
    await rig.voice.send_task_message(task, "And the linter.")
    await rig.agent.finish("Tests pass.")
    assert rig.state.tasks[task].status == "running"
    assert rig.agent.turn.messages[0].plain == "And the linter."
    await rig.agent.finish("Lint is clean.")
    assert rig.speaker.heard == ["Tests pass.", "Lint is clean."]
    assert (await rig.statuses())[-2:] == ["running", "completed"]


async def test_an_update_just_before_the_turns_end_is_stored_is_run_and_tracked(rig, monkeypatch):
    await rig.attach()
    task = await rig.delegate()
    append, stored = rig.store.append, anyio.Event()

    async def slow_to_store_the_end(session_id, rows):
        if session_id != "talk":
            await stored.wait()
        await append(session_id, rows)

    monkeypatch.setattr(rig.store, "append", slow_to_store_the_end)
    await rig.agent.finish()
    update = await rig.begin(rig.voice.send_task_message(task, "One more thing."))
    stored.set()
    assert await update == Accepted(task)
    await rig.settle()
    await rig.agent.finish("Did that too.")
    assert rig.speaker.heard[-1] == "Did that too."
    assert (await rig.statuses()).count("completed") == 1


async def test_an_update_just_after_the_turns_end_is_stored_is_refused(rig):
    await rig.attach()
    task, ended = await rig.delegate(), anyio.Event()
    rig.agent.context.session.subscribe(lambda event: event.type == "turn/end" and ended.set())
    rig.agent.end()
    await ended.wait()
    answer = await rig.voice.send_task_message(task, "One more thing.")
    assert (answer.code, len(rig.received)) == ("task_not_active", 1)
    assert (await rig.statuses()).count("completed") == 1


async def test_rejections_are_values_and_touch_no_agent(rig):
    await rig.attach()
    old = await rig.delegate()
    await rig.agent.finish("Done.")
    await rig.restart()
    await rig.attach()
    task, voice = await rig.delegate(), rig.voice
    answers = [
        await voice.send_task_message("nope", "Hello."),
        await voice.cancel_task("nope"),
        await voice.send_task_message(old, "Hello."),
        await voice.cancel_task(old),
        await voice.realtime_delegation("Another."),
        await voice.send_task_message(task, "  "),
        await voice.send_task_message(task, "\ud800"),
        await voice.send_task_message(task, None),
        await voice.send_task_message(task, "x" * (2**20 + 1)),
    ]
    assert [answer.code for answer in answers] == [
        *["task_not_found"] * 2,
        *["task_not_active"] * 2,
        "task_active",
        *["invalid_command"] * 3,
        "capacity_exceeded",
    ]
    assert await rig.agent.claim() == []


async def test_unread_updates_are_bounded(rig):
    await rig.attach()
    task = await rig.delegate()
    answers = [await rig.voice.send_task_message(task, "More.") for _ in range(65)]
    assert answers[63] == Accepted(task)
    assert answers[64].code == "capacity_exceeded"


async def test_an_unknown_agent_is_an_unavailable_backend(rig):
    await rig.start(options=AgentOptions(str(rig.folder), "nobody"))
    await rig.attach()
    answer = await rig.voice.realtime_delegation("Work.")
    assert (answer.code, "nobody" in answer.message) == ("backend_unavailable", True)
    assert await rig.log("voice/task-delegated") == []


async def test_a_cancel_discards_the_held_result_and_the_inbox(rig):
    await rig.attach()
    task = await rig.delegate()
    await rig.agent.report("result", "All green.")
    await rig.voice.send_task_message(task, "Also this.")
    assert await rig.voice.cancel_task(task) == Accepted(task)
    await rig.settle()
    assert (await rig.statuses())[-2:] == ["cancelling", "cancelled"]
    assert rig.speaker.heard == ["The task was cancelled."]
    assert len(rig.received) == 1


async def test_a_cancel_straight_after_the_delegation_ends_it_once(rig):
    await rig.attach()
    task = (await rig.voice.realtime_delegation("Work.")).delegation_id
    await rig.voice.cancel_task(task)
    await rig.settle()
    assert (await rig.statuses()).count("cancelled") == 1
    await rig.delegate()
    await rig.agent.finish("Fine.")
    assert rig.speaker.heard[-1] == "Fine."


async def test_an_ignored_cancel_ends_the_task_after_ten_seconds(rig, clock):
    await rig.attach()
    task = await rig.delegate()
    stubborn = rig.agent
    stubborn.ignores_cancel = True
    await rig.voice.cancel_task(task)
    await clock.advance(9.9)
    assert (await rig.voice.send_task_message(task, "Hello?")).code == "task_not_active"
    assert rig.state.tasks[task].status == "cancelling"
    await clock.advance(0.2)
    assert rig.state.tasks[task].status == "cancelled"
    assert "ignored the cancel for 10 seconds" in rig.speaker.heard[-1]

    await rig.delegate()
    await stubborn.turn.say("Too late.")
    await rig.agent.finish("The next one works.")
    assert rig.agent is not stubborn
    assert rig.speaker.heard[-1] == "The next one works."


async def test_a_silent_agent_fails_the_task_but_a_running_tool_is_life(rig, clock):
    await rig.attach()
    task = await rig.delegate()
    await rig.agent.turn.tool_started(ToolCall("1", "build", acts=False))
    await clock.advance(1000)
    await rig.agent.turn.tool_finished("1", "")
    await clock.advance(299)
    assert rig.state.tasks[task].status == "running"
    await clock.advance(2)
    assert rig.speaker.heard == [
        "The task failed.",
        "The agent showed no sign of life for 300 seconds.",
    ]


@pytest.mark.parametrize("settings", [{"silence_timeout": 0}, {}])
async def test_waiting_has_no_limit_when_it_is_off_or_for_the_user(rig, clock, settings):
    await rig.start(**settings)
    await rig.attach()
    task = await rig.delegate()
    if not settings:
        await rig.agent.report("question", "Which one?")
        await rig.agent.finish()
    await clock.advance(5000)
    assert task in rig.state.active


@pytest.mark.parametrize(
    ("reason", "status"),
    [
        ("error", "failed"),
        ("blocked", "failed"),
        ("max-tokens", "failed"),
        ("aborted", "cancelled"),
    ],
)
async def test_a_turn_that_does_not_succeed_voices_its_cause_and_no_result(rig, reason, status):
    await rig.attach()
    await rig.delegate()
    await rig.agent.report("result", "All green.")
    await rig.agent.fail("The quota is used up.", reason)
    assert (await rig.statuses())[-1] == status
    assert rig.speaker.heard[1:] == ["The quota is used up."]
    assert "All green" not in str(await rig.log())


async def test_a_turn_that_the_task_did_not_open_is_not_its_own(rig):
    await rig.attach()
    task = await rig.delegate()
    await rig.agent.report("question", "Which one?")
    await rig.agent.finish()
    context = rig.agent.context
    agent = await rig.host.agent(context.session, context.options)
    await agent.followup(Message("other", "From someone else."))
    await rig.settle()
    with pytest.raises(Exception, match="No task is active"):
        await rig.agent.report("progress", "Not yours.")
    await rig.agent.fail()
    assert rig.state.tasks[task].status == "waiting-user"


async def test_a_repeated_call_id_gets_the_first_answer_even_after_a_restart(rig):
    await rig.attach()
    refused = await rig.voice.cancel_task("nope", call_id="a")
    accepted = await rig.voice.realtime_delegation("Work.", call_id="b")
    routed = await rig.type("How's it going?", call_id="c")
    await rig.restart(crash=True)
    await rig.attach()
    before = len(await rig.log())
    assert await rig.voice.realtime_delegation("Work.", call_id="a") == refused
    assert await rig.voice.realtime_delegation("Work.", call_id="b") == accepted
    assert await rig.type("How's it going?", call_id="c") == routed
    assert len(await rig.log()) == before
    assert await rig.voice.realtime_delegation("Work.", call_id="d") not in (accepted, refused)


async def test_the_same_utterance_sent_twice_at_once_runs_once(rig):
    await rig.attach()
    say = rig.voice.route_transcription
    first, second = await asyncio.gather(*(say("Run the tests.", call_id="u") for _ in range(2)))
    await rig.settle()
    assert first == second
    assert (len(rig.received), await rig.agent.claim()) == (1, [])


async def test_a_providers_delegation_carries_the_users_own_words(rig):
    await rig.attach(output="speech")
    await rig.voice.record_utterance("user", "do the thing we discussed")
    await rig.delegate("Rename the module.")
    assert re.search("<transcript_delta>do the thing we discussed<", rig.received[0].text)


async def test_tasks_past_the_first_get_their_own_session_up_to_the_limit(rig):
    await rig.start(max_active_tasks=2)
    await rig.attach()
    first, second = await rig.delegate("One."), await rig.delegate("Two.")
    assert (await rig.voice.realtime_delegation("Three.")).code == "task_active"
    await rig.voice.cancel_task(first)
    await rig.settle()
    assert list(rig.state.active) == [second]
    assert rig.puppets[1].turn is not None
