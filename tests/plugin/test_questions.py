"""An answer goes to the question that was asked last, and to no other."""

import pytest

from host_shim.api import ToolCall, ToolRefusedError
from voice_assistant import Decision

DEPLOY = ToolCall("1", "bash", "run make deploy")
MAY_I, CANCEL = "May I run make deploy?", "Should I cancel the task?"


async def deploying(rig, *, manual=False, **settings):
    await rig.start(**settings)
    await rig.attach(manual=manual)
    await rig.delegate("Run the tests and migrate, then deploy.")
    return await rig.begin(rig.agent.turn.ask_permission(DEPLOY))


def plain(rig):
    return [message.plain for message in rig.received]


@pytest.mark.parametrize("answer", ["speak", "type"])
async def test_a_yes_to_a_review_sends_it_and_allows_nothing(rig, answer):
    permission = await deploying(rig, review="on")
    await rig.speak("Run the linter.")
    assert rig.speaker.heard[-1] == "Shall I send that?"
    await getattr(rig, answer)("Yes.")
    assert await permission is False
    assert rig.speaker.heard[-1] == "I did not run make deploy."
    assert [m.plain for m in await rig.agent.claim()] == ["Run the linter."]


@pytest.mark.parametrize("words", ["Run the linter.", "Stop."])
async def test_the_earlier_question_is_asked_again_once_the_later_is_answered(rig, words):
    permission = await deploying(rig, review="on")
    await rig.speak(words)
    await rig.speak("No.")
    assert (permission.done(), rig.speaker.heard[-1]) == (False, MAY_I)
    await rig.speak("Yes.")
    assert await permission is True


async def test_a_yes_that_comes_before_our_own_question_is_no_yes_to_the_one_before(rig):
    permission = await deploying(rig)
    rig.voice.speech_started()
    rig.voice.speech_started()
    await rig.end_speech("Stop.")
    await rig.end_speech("Yes.")
    assert (permission.done(), rig.speaker.heard[-1]) == (False, CANCEL)
    assert rig.state.focus.status == "running"


@pytest.mark.parametrize("words", ["yes", "No.", "Okay.", "Yes, please."])
async def test_a_bare_answer_to_a_question_that_is_gone_goes_nowhere(rig, words):
    await deploying(rig, manual=True)
    await rig.speaker.play()
    await rig.type("cancel the task")
    await rig.type(words)
    await rig.speaker.play()
    assert len(rig.received) == len(await rig.log("voice/task-delegated")) == 1


async def test_of_two_agents_the_one_that_asked_last_is_answered_first(rig):
    await rig.start(max_active_tasks=2)
    await rig.attach()
    await rig.delegate("Tidy the docs.")
    await rig.delegate("Ship it.")
    docs, release = rig.puppets
    permission = await rig.begin(release.turn.ask_permission(DEPLOY))
    await docs.report("question", "Shall I drop the old page?")
    await docs.finish()
    await rig.speak("Yes.")
    assert (plain(rig)[-1], permission.done(), rig.speaker.heard[-1]) == ("Yes.", False, MAY_I)


@pytest.mark.parametrize("asker", ["result", "router", "transport"])
async def test_a_question_in_passing_takes_one_yes(rig, asker):
    class Router:
        async def route(self, request):
            if request.text == "Hello.":
                return Decision("chat", "model", reply="Shall I commit?")
            return Decision("delegate", "model")

    await rig.start(parts={"router": Router()})
    await rig.attach()
    if asker == "result":
        await rig.delegate()
        await rig.agent.finish("Fixed. Shall I commit?")
    elif asker == "router":
        await rig.speak("Hello.")
    else:
        await rig.voice.record_utterance("assistant", "Shall I commit?")
    await rig.speak("Yes.")
    await rig.agent.finish()
    await rig.speak("Yes.")
    assert plain(rig).count("Yes.") == 1


@pytest.mark.parametrize("words", ["run the deploy", "Deploy it.", "Go ahead and deploy."])
async def test_naming_the_action_is_no_answer_and_it_is_asked_again(rig, words):
    permission = await deploying(rig)
    await rig.speak(words)
    assert rig.speaker.heard[-2:] == ["I need a plain yes or no.", MAY_I]
    await rig.speak("Yes.")
    assert await permission is True


@pytest.mark.parametrize("hands_free", [False, True])
async def test_a_permission_that_arrives_during_dictation_is_asked_after_it(rig, hands_free):
    await rig.attach()
    await rig.delegate()
    rig.voice.speech_started()
    permission = await rig.begin(rig.agent.turn.ask_permission(DEPLOY))
    await rig.end_speech("Also update the changelog.", hands_free=hands_free)
    await rig.clock.advance(2)
    assert (rig.speaker.heard, permission.done()) == (["Got it.", MAY_I], False)


@pytest.mark.parametrize("limit", [1, 3])
@pytest.mark.parametrize(
    "words",
    ["cancel the tests", "Stop the migration.", "abort the test run", "Kill the release script."],
)
async def test_a_cancel_by_name_asks_and_nothing_starts_until_it_is_answered(rig, words, limit):
    await rig.start(max_active_tasks=limit)
    await rig.attach()
    task = await rig.delegate("Run the tests and migrate, then deploy.")
    await rig.speak(words)
    assert rig.speaker.heard[0].startswith("Should I cancel")
    action = await rig.begin(rig.agent.turn.before_tool(DEPLOY))
    await rig.speak("Thanks.")
    await rig.detach()
    await rig.clock.advance(200)
    await rig.attach()
    assert not action.done() and rig.speaker.heard[0].startswith("Should I cancel")
    await rig.speak("Yes.")
    assert rig.state.tasks[task].status == "cancelled"
    with pytest.raises(ToolRefusedError):
        await action


@pytest.mark.parametrize(
    ("words", "answer", "passed_on"),
    [
        ("Cancel the tests.", "No.", []),
        ("Stop the dev server.", "No.", ["Stop the dev server."]),
        ("Stop the dev server.", "Never mind.", []),
    ],
)
async def test_a_no_to_cancelling_lets_the_work_go_on(rig, words, answer, passed_on):
    await rig.attach()
    await rig.delegate()
    await rig.speak(words)
    await rig.speak(answer)
    assert [m.plain for m in await rig.agent.claim()] == passed_on
    await rig.agent.turn.before_tool(DEPLOY)


async def test_with_no_answer_about_cancelling_the_action_is_refused_aloud(rig):
    await rig.attach()
    await rig.delegate()
    await rig.speak("Cancel the tests.")
    action = await rig.begin(rig.agent.turn.before_tool(DEPLOY))
    await rig.voice.settled()
    await rig.clock.advance(1801)
    with pytest.raises(ToolRefusedError):
        await action
    assert rig.speaker.heard[-1] == "I had no answer, so I did not run make deploy."
