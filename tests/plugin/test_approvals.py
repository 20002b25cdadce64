"""Permission by voice: only a plain yes to a question that was heard."""

import pytest

from host_shim.api import ToolCall

QUESTION = "May I write notes.txt?"


@pytest.fixture
async def ask(rig):
    await rig.attach(manual=True)
    await rig.delegate()

    def ask(name="write", summary="write notes.txt"):
        return rig.begin(rig.agent.turn.ask_permission(ToolCall("1", name, summary, "+ hello")))

    return ask


async def outcomes(rig):
    return [event["outcome"] for event in await rig.log("voice/approval-decided")]


async def test_a_yes_after_the_question_allows_once_and_the_log_ties_them(rig, ask):
    request = await ask()
    await rig.speaker.play()
    await rig.speak("Yes.", hands_free=True)
    assert await request is True
    (asked,) = await rig.log("voice/approval-requested")
    (decided,) = await rig.log("voice/approval-decided")
    said = {end["utteranceId"]: end["text"] for end in await rig.log("voice/utterance-end")}
    assert (asked["call"]["detail"], decided["approvalId"]) == ("+ hello", asked["approvalId"])
    assert (said[decided["question"]], said[decided["answer"]]) == (QUESTION, "Yes.")
    assert not (await ask()).done()


async def test_a_yes_that_began_before_the_question_ended_asks_again(rig, ask):
    request = await ask()
    rig.voice.speech_started()
    await rig.speaker.play()
    await rig.end_speech("Yes.")
    assert not request.done()
    await rig.speaker.play()
    assert rig.speaker.heard == [QUESTION, QUESTION]
    await rig.speak("Yes.")
    assert await request is True


@pytest.mark.parametrize("words", ["Yes, wait, no.", "What happens if I say yes?", "Mhm.", "Yes?"])
async def test_an_unclear_answer_never_allows(rig, ask, words):
    request = await ask()
    await rig.speaker.play()
    await rig.speak(words)
    await rig.speaker.play()
    assert (request.done() and request.result() is False) or rig.speaker.heard[1:][-1] == QUESTION


async def test_a_yes_after_something_else_was_said_asks_again(rig, ask):
    request = await ask()
    await rig.agent.report("warning", "Did you know the disk is nearly full?")
    await rig.speaker.play()
    await rig.speak("Yes.")
    assert not request.done()


async def test_the_assistants_own_echo_cannot_approve(rig, ask):
    request = await ask("yes", "run yes")
    await rig.speaker.play()
    await rig.speak("Yes.", hands_free=True)
    assert not request.done()


async def test_typing_and_buttons_count_once_the_question_is_shown(rig, ask):
    typed = await ask()
    await rig.type("Yes.")
    pressed = await ask()
    assert not await rig.voice.answer_approval("another", "once")
    assert await rig.voice.answer_approval(rig.state.open_question, "deny")
    assert (await typed, await pressed) == (True, False)


async def test_several_requests_are_asked_one_at_a_time(rig, ask):
    first, second = await ask(), await ask("bash", "run make deploy")
    await rig.speaker.play()
    assert rig.speaker.heard == [QUESTION]
    await rig.speak("Yes.")
    await rig.speak("Yes.")
    assert (first.done(), second.done()) == (True, False)
    await rig.speaker.play()
    await rig.speak("No.")
    assert (await first, await second) == (True, False)


async def test_always_holds_for_that_kind_in_that_session_until_taken_back(rig, ask):
    await ask()
    await rig.speaker.play()
    await rig.speak("Always.")
    await rig.restart()
    await rig.attach()
    await rig.delegate()
    assert await (await ask()) is True
    other = await ask("bash", "run make deploy")
    assert not other.done()
    await rig.speak("No.")
    await rig.speak("Always ask me.")
    assert not (await ask()).done()


async def test_a_reconnect_asks_again_and_a_yes_must_wait_for_that(rig, ask):
    request = await ask()
    await rig.speaker.play()
    await rig.attach(manual=True)
    await rig.speak("Yes.")
    assert not request.done()
    await rig.speaker.play()
    assert rig.speaker.heard == [QUESTION]


async def test_half_an_hour_without_an_answer_denies_and_says_so(rig, ask, clock):
    request = await ask()
    await rig.speaker.play()
    await clock.advance(1799)
    assert not request.done()
    await clock.advance(1)
    await rig.speaker.play()
    assert (await request, await outcomes(rig)) == (False, ["expired"])
    assert rig.speaker.heard[-1] == "I had no answer, so I did not write notes.txt."


@pytest.mark.parametrize("crash", [False, True])
async def test_a_restart_denies_and_says_so(rig, ask, crash):
    await ask()
    await rig.restart(crash=crash)
    heard = (await rig.attach()).heard
    assert "did not write notes.txt" in heard[0] and QUESTION not in heard
    await rig.speak("Yes.")
    assert await outcomes(rig) == ["restarted"]


@pytest.mark.parametrize(
    ("words", "outcome"),
    [("Cancel the task.", "cancelled"), ("Use another file instead.", "denied")],
)
async def test_a_cancel_or_a_new_instruction_answers_it(rig, ask, words, outcome):
    request = await ask()
    await rig.speak(words)
    await rig.speaker.play()
    assert (await request, await outcomes(rig)) == (False, [outcome])
    assert QUESTION not in rig.speaker.heard


async def test_asking_not_to_be_asked_is_no_consent(rig, ask):
    request = await ask()
    await rig.speaker.play()
    await rig.speak("Don't ask me again.")
    assert not (request.done() and request.result()) and not rig.state.standing


async def test_a_yeah_to_a_report_does_not_answer_the_question_queued_behind_it(rig, ask):
    await rig.agent.report("progress", "I looked at the tables.")
    await rig.agent.report("question", "Shall I drop them?")
    await rig.speak("Yeah.", hands_free=True)
    await rig.speaker.play()
    assert rig.speaker.heard[-1] == "Shall I drop them?" and not rig.state.focus.updates
    assert not rig.state.held
