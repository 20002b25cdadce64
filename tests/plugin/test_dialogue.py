"""From an utterance to its effect: routing, second thoughts, review, and the speech shell."""

import anyio
import pytest

from voice_assistant import BadInputError, Decision, tool_schemas


class Frontend:
    def __init__(self, *decisions):
        self.decisions = list(decisions)
        self.requests = []

    async def route(self, request):
        self.requests.append(request)
        return self.decisions.pop(0) if self.decisions else await anyio.sleep_forever()


def plain(rig):
    return [message.plain for message in rig.received]


async def test_chat_is_answered_by_the_one_call_which_sees_the_last_twelve_utterances(rig):
    frontend = Frontend(*(Decision("chat", "model", reply=f"Reply {n}.") for n in range(8)))
    await rig.start(parts={"router": frontend})
    for number in range(8):
        await rig.attach()
        await rig.type(f"Call the branch otter {number}.")
        await rig.restart(crash=True)
    history = frontend.requests[-1].history
    assert (len(frontend.requests), len(history)) == (8, 12)
    assert (history[0].text, history[-1].text) == ("Call the branch otter 1.", "Reply 6.")
    assert await rig.log("voice/task-delegated") == []


async def test_the_users_own_words_go_with_a_models_instruction(rig):
    decision = Decision("delegate", "model", instruction="Rename the branch to otter.")
    await rig.start(parts={"router": Frontend(decision)})
    await rig.attach()
    routed = await rig.type("Name it like we said.")
    assert routed.task_id in rig.state.active
    assert "<transcript_delta>Name it like we said.<" in rig.received[0].text


async def test_a_slow_frontend_gives_way_after_three_seconds_and_the_log_says_why(rig, clock):
    await rig.start(parts={"router": Frontend()})
    await rig.attach()
    await rig.begin(rig.voice.route_transcription("Run the tests."))
    await clock.advance(3)
    (routed,) = await rig.log("voice/routed")
    assert (routed["action"], routed["source"]) == ("delegate", "local")
    assert "more than 3 s" in routed["reason"]


async def test_status_and_chat_leave_the_agent_alone_and_an_instruction_updates_it(rig, clock):
    await rig.attach()
    await rig.type("Run the tests.")
    await rig.agent.report("progress", "Half way.")
    await clock.advance(45)
    await rig.type("Are you done yet?")
    assert rig.speaker.heard[-2:] == [
        "Still working on it, after 45 seconds.",
        "The latest: Half way.",
    ]
    await rig.type("Thank you.")
    assert await rig.agent.claim() == []
    await rig.type("Also update the changelog.")
    assert [m.plain for m in await rig.agent.claim()] == ["Also update the changelog."]


@pytest.mark.parametrize(("answer", "status"), [("Yes.", "cancelled"), ("No.", "running")])
async def test_a_bare_stop_in_silence_asks_before_it_cancels(rig, answer, status):
    await rig.attach()
    task = await rig.delegate()
    await rig.speak("Stop.")
    assert rig.speaker.heard == ["Should I cancel the task?"]
    await rig.speak(answer)
    assert rig.state.tasks[task].status == status


async def test_a_yes_to_a_later_question_does_not_cancel(rig):
    await rig.attach()
    await rig.delegate()
    await rig.speak("Stop.")
    await rig.agent.report("question", "Shall I commit?")
    await rig.speak("Yes.")
    assert (await rig.log("voice/routed"))[-1]["action"] == "update"


async def test_a_request_made_while_a_task_is_cancelling_starts_once_it_has_ended(rig):
    await rig.attach()
    await rig.delegate()
    stubborn = rig.agent
    stubborn.ignores_cancel = True
    await rig.type("Cancel the task.")
    await rig.begin(rig.voice.route_transcription("Run the linter."))
    await stubborn.finish()
    assert plain(rig)[-1] == "Run the linter."


async def test_announcements_follow_the_language(rig):
    await rig.start(language="zh")
    await rig.attach()
    await rig.type("跑一下测试。")
    await rig.type("取消任务。")
    assert rig.speaker.heard == ["好的，我来处理。", "正在取消。", "任务已取消。"]


async def test_an_empty_request_is_refused_and_logs_nothing(rig):
    await rig.attach()
    with pytest.raises(BadInputError, match="empty"):
        await rig.type(" \n")
    assert await rig.log() == []


async def test_a_providers_calls_are_checked_against_the_published_schemas(rig):
    await rig.attach(output="speech")
    assert [tool["name"] for tool in tool_schemas()] == [
        "route_transcription",
        "realtime_delegation",
        "send_task_message",
        "cancel_task",
    ]
    for name, arguments in [
        ("hush", {}),
        ("cancel_task", {}),
        ("route_transcription", {"text": ""}),
    ]:
        assert (await rig.voice.call_tool(name, arguments)).code == "invalid_command"


async def test_hands_free_work_is_acknowledged_at_once_and_starts_after_the_window(rig, clock):
    await rig.attach()
    rig.voice.speech_started()
    await rig.voice.speech_ended("Run the tests.", hands_free=True, silence=0.2)
    await clock.advance(1.45)
    assert (rig.speaker.heard, rig.received) == (["On it."], [])
    await clock.advance(0.1)
    assert plain(rig) == ["Run the tests."]


async def test_real_words_in_the_window_join_the_first_part(rig, clock):
    await rig.attach()
    await rig.speak("Delete the files.", hands_free=True)
    await clock.advance(1.4)
    rig.voice.speech_started()
    await clock.advance(5)
    await rig.end_speech("In the build folder only.", hands_free=True)
    await clock.advance(2)
    assert plain(rig) == ["Delete the files. In the build folder only."]
    assert [e["outcome"] for e in await rig.log("voice/request-settled")] == ["retracted", "sent"]


@pytest.mark.parametrize("noise", ["Mhm.", "", "On it.", "Thanks.", "Be quiet."])
async def test_noise_in_the_window_changes_nothing(rig, clock, noise):
    await rig.attach(manual=True)
    await rig.speak("Run the tests.", hands_free=True)
    await rig.speak(noise, hands_free=True)
    await clock.advance(2)
    assert plain(rig) == ["Run the tests."]


@pytest.mark.parametrize("words", ["No.", "Stop.", "Wait, no.", "Never mind.", "Cancel that."])
async def test_second_thoughts_drop_the_request(rig, clock, words):
    await rig.attach(manual=True)
    await rig.speak("Delete the files.", hands_free=True)
    await rig.speak(words, hands_free=True)
    await clock.advance(5)
    await rig.speaker.play()
    assert (rig.received, rig.speaker.heard) == ([], ["Okay, I dropped it."])


async def test_a_disconnect_commits_the_window(rig):
    await rig.attach()
    await rig.speak("Run the tests.", hands_free=True)
    await rig.detach()
    assert plain(rig) == ["Run the tests."]


async def test_a_crash_in_the_window_leaves_a_draft_that_is_announced(rig):
    await rig.attach()
    await rig.speak("Run the tests.", hands_free=True)
    await rig.restart(crash=True)
    assert "Run the tests." in " ".join((await rig.attach()).heard)
    assert (await rig.log("voice/draft"), rig.received) == ([{"text": "Run the tests."}], [])


async def test_a_continuation_cut_off_by_a_disconnect_makes_the_whole_a_draft(rig):
    await rig.attach()
    await rig.speak("Delete the files.", hands_free=True)
    rig.voice.speech_started()
    await rig.voice.keep_draft("But only in")
    await rig.detach()
    assert await rig.log("voice/draft") == [{"text": "Delete the files. But only in"}]
    assert rig.received == []


async def test_review_reads_back_and_holds_speech_until_a_yes_but_never_typing(rig, clock):
    await rig.start(review="read-back")
    await rig.attach()
    await rig.speak("Run the tests.", hands_free=True)
    await clock.advance(60)
    await rig.restart()
    assert (await rig.attach()).heard == ["I heard: Run the tests.", "Shall I send that?"]
    assert rig.received == []
    await rig.speak("Yes.")
    await rig.type("Also run the linter.")
    await rig.agent.claim()
    assert plain(rig) == ["Run the tests.", "Also run the linter."]


async def test_a_reviewed_instruction_can_be_extended_edited_or_dropped(rig):
    await rig.start(review="on")
    await rig.attach()
    await rig.speak("Delete the logs.")
    await rig.speak("No.")
    await rig.speak("Run pie test.")
    first = rig.state.held.utterance_id
    await rig.speak("And run the linter.")
    assert rig.state.held.text == "Run pie test. And run the linter."
    assert not await rig.voice.answer_review(first, send=True)
    assert await rig.voice.answer_review(rig.state.held.utterance_id, send=True, text="Run pytest.")
    await rig.settle()
    assert plain(rig) == ["Run pytest."]
    assert "pie test" not in rig.received[0].text


async def test_in_the_shell_words_go_bare_to_the_sessions_own_agent(rig):
    await rig.start(mode="speech-shell")
    await rig.attach()
    routed = await rig.type("Good morning.")
    await rig.type("Yes.")
    await rig.agent.claim()
    assert [message.text for message in rig.received] == ["Good morning.", "Yes."]
    assert (rig.agent.context.session.id, dict(rig.agent.context.tools)) == ("talk", {})
    rig.agent.turn.stream("Hello **there**. How are")
    await rig.settle()
    assert rig.speaker.heard == ["Hello there."]
    await rig.agent.finish(text=" you?")
    assert rig.speaker.heard == ["Hello there.", "How are you?"]
    assert rig.state.tasks[routed.task_id].status == "completed"


async def test_in_the_shell_status_cancel_and_recovery_work_alike(rig):
    await rig.start(mode="speech-shell")
    await rig.attach()
    await rig.type("Work.")
    await rig.type("Status.")
    await rig.type("Cancel the task.")
    assert rig.speaker.heard[1:] == ["Cancelling.", "The task was cancelled."]
    await rig.type("Work again.")
    rig.agent.turn.stream("Begun. And ha")
    await rig.settle()
    await rig.restart(crash=True)
    assert "interrupted" in (await rig.attach()).heard[0]
    await rig.voice.settled()
