"""An agent's own commands, modes, questions, to-do list and background work, by voice."""

from contextlib import asynccontextmanager

import pytest

from host_shim.api import AgentOffer, Answer, Choice, Question, Todo, ToolCall
from voice_assistant.routing import Decision

MODES = {"ask": "Ask", "allow": "Allow", "read-only": "Read only", "wild": "Wild"}
OFFER = AgentOffer((Choice("permission_mode", "ask", MODES),), {"compact": "Shorten the history"})
DATABASE = Question("Which database?", {"Postgres": "Needs a server", "Skip": "", "Continue": ""})
LOOSER = "In Allow mode the agent may do more without asking. Should I switch to it?"
REMOVE = ToolCall("c", "execute", "remove the folder")
BOTH_MODES = pytest.mark.parametrize("mode", ["frontend-agent", "speech-shell"])


@pytest.fixture
def begin(rig):
    @asynccontextmanager
    async def offering(context):
        await context.offer(OFFER)
        async with rig._puppet(context) as puppet:
            yield puppet

    async def begin(*, manual=False, **settings):
        await rig.start(drivers={"puppet": offering}, **settings)
        await rig.attach(manual=manual)

    return begin


def heard(rig):
    return " ".join(rig.speaker.heard)


async def modes(rig):
    return [chosen["value"] for chosen in await rig.log("voice/option-chosen")]


@BOTH_MODES
async def test_a_spoken_command_is_sent_as_the_agent_spells_it(rig, begin, mode):
    await begin(mode=mode)
    await rig.speak("Slash frobnicate.")
    assert heard(rig) == "The agent has no command called frobnicate."
    assert not rig.state.tasks
    await rig.speak("Slash, Compact.")
    await rig.speak("Slash compact keep the tests")
    await rig.agent.finish()
    assert [message.text for message in rig.received] == ["/compact", "/compact keep the tests"]


async def test_a_sentence_that_opens_with_slash_is_a_request(rig, begin):
    await begin()
    await rig.speak("Slash the timeout in half.")
    assert rig.received[0].plain == "Slash the timeout in half."


async def test_an_agent_that_never_says_what_it_offers_frees_the_floor(rig, clock):
    await rig.attach()
    await rig.begin(rig.voice.route_transcription("Switch to plan mode."))
    await clock.advance(20)
    assert heard(rig) == "The agent has not told me what it offers, so I did nothing."
    assert not rig.state.floor.unsettled


@BOTH_MODES
async def test_a_stricter_mode_is_taken_at_once(rig, begin, mode):
    await begin(mode=mode)
    await rig.speak("Switch to read-only mode.", hands_free=True)
    assert heard(rig) == "Switched to Read only mode."
    await rig.speak("Run the tests.")
    assert rig.agent.context.options.permission_mode == "read-only"
    await rig.speak("Switch to plan mode.")
    assert heard(rig).endswith("has no plan mode. Its modes are: Ask, Allow, Read only, Wild.")
    await rig.speak("Switch to ask mode.")
    assert await modes(rig) == ["read-only"]
    await rig.speak("Yes.")
    assert heard(rig).endswith("What it is doing now goes on in the old mode.")
    assert await modes(rig) == ["read-only", "ask"]


@pytest.mark.parametrize("name", ["allow", "wild"])
@pytest.mark.parametrize("answer", ["No.", "Okay.", "Yes?", "Yes, um", "Yes, dinner is ready."])
async def test_a_looser_or_unknown_mode_takes_a_plain_yes(rig, begin, name, answer):
    await begin()
    await rig.speak(f"Switch to {name} mode.", hands_free=True)
    assert heard(rig) == LOOSER.replace("Allow", name.title())
    await rig.speak(answer, hands_free=True)
    assert await modes(rig) == []


async def test_a_yes_counts_only_after_the_whole_question_and_only_once(rig, begin):
    await begin(manual=True)
    await rig.speak("Switch to allow mode.")
    await rig.speaker.play(1)
    await rig.speak("Yes.")
    await rig.speaker.play()
    assert await modes(rig) == []
    assert heard(rig).endswith(f"I need a plain yes or no. {LOOSER}")
    for said in ("Yes.", "Switch to ask mode."):
        await rig.speak(said)
        await rig.speaker.play()
    await rig.type("yes")
    assert await modes(rig) == ["allow", "ask"]


async def test_a_yes_in_the_room_long_after_the_question_switches_nothing(rig, begin, clock):
    await begin()
    await rig.speak("Switch to allow mode.", hands_free=True)
    await clock.advance(180)
    await rig.speak("Yes.", hands_free=True)
    assert await modes(rig) == []


async def test_no_mode_is_asked_about_beside_a_permission(rig, begin):
    await begin()
    await rig.delegate()
    asking = await rig.begin(rig.agent.turn.ask_permission(REMOVE))
    await rig.speak("Switch to allow mode.")
    assert heard(rig).endswith("Answer the open question first. May I remove the folder?")
    await rig.speak("Yes.")
    assert (asking.result(), await modes(rig)) == (True, [])


@pytest.mark.parametrize("action", ["adjust", "chat", "clarify"])
async def test_no_router_can_switch_the_mode(rig, begin, action):
    switch = Decision("adjust", "control", "", "allow", command="permission_mode", title="Tea")

    class Guessing:
        async def route(self, request):
            if action == "clarify":
                return Decision(action, "model", reply="Tea?", options=(switch,))
            return Decision(action, "control", "", "allow", "Tea?", command="permission_mode")

    await begin(parts={"router": Guessing()})
    for said in ("Just stop asking me things.", "Yes.", "The first one."):
        await rig.speak(said)
    assert await modes(rig) == []


@BOTH_MODES
@pytest.mark.parametrize(
    ("said", "picks"),
    [
        ("The first one.", ("Postgres",)),
        ("Skip.", ("Skip",)),
        ("Continue.", ("Continue",)),
        ("Use MySQL instead.", ()),
    ],
)
async def test_an_answer_reaches_the_call_that_asked(rig, begin, mode, said, picks):
    await begin(mode=mode)
    await rig.type("Add a database.")
    asking = await rig.begin(rig.agent.turn.ask(DATABASE))
    assert all(word in heard(rig) for word in ("Which database?", "Needs a server", "Continue"))
    assert rig.state.floor.open_question.kind == "agent"
    await rig.voice.settled()
    await rig.speak(said)
    assert asking.result() == Answer(said, picks)
    await rig.agent.finish(text="Added.")
    assert len(rig.received) == 1
    assert await rig.statuses() == ["queued", "running", "waiting-user", "running", "completed"]


async def test_a_long_question_is_heard_with_every_option(rig, begin):
    await begin()
    await rig.delegate()
    why = "It keeps the data in one place. That suits a small team with one server and no budget."
    labels = ["Postgres", "Redis", "Mongo", "Cassandra"]
    await rig.begin(rig.agent.turn.ask(Question("Which stores?", dict.fromkeys(labels, why), True)))
    assert all(word in heard(rig) for word in ("Which stores?", "several", *labels))


async def test_questions_wait_their_turn_and_for_as_long_as_it_takes(rig, begin, clock):
    await begin()
    await rig.delegate()
    await rig.agent.report("progress", "Choosing a database.")
    first = await rig.begin(rig.agent.turn.ask(DATABASE))
    second = await rig.begin(rig.agent.turn.ask(Question("Which port?")))
    await clock.advance(3600)
    await rig.speak("Status.")
    assert "Which port?" not in heard(rig)
    await rig.speak("Postgres.")
    await rig.speak("Use port 5433.")
    assert (first.result().picks, second.result().text) == (("Postgres",), "Use port 5433.")
    await rig.agent.turn.before_tool(REMOVE)  # An answer is no change of the request.


async def test_a_command_is_no_answer(rig, begin):
    await begin()
    await rig.delegate()
    asking = await rig.begin(rig.agent.turn.ask(DATABASE))
    await rig.speak("Slash compact.")
    assert asking.result() is None
    await rig.agent.finish()
    assert rig.received[-1].text == "/compact"


async def test_after_a_restart_the_answer_opens_a_turn(rig, begin):
    await begin()
    task = await rig.delegate()
    await rig.begin(rig.agent.turn.ask(DATABASE))
    await rig.restart()
    await rig.attach()
    assert "Which database?" in heard(rig)
    await rig.speak("Use Postgres.")
    assert (rig.received[-1].plain, rig.state.tasks[task].status) == ("Use Postgres.", "running")


async def test_status_tells_of_the_to_do_list(rig, begin):
    await begin()
    await rig.delegate()
    await rig.agent.turn.plan([Todo("Read the code", "in_progress")])
    todos = [Todo("Read the code", "completed"), Todo("Fix the bug.", "in_progress"), Todo("Test")]
    await rig.agent.turn.plan(todos)
    await rig.speak("Status.")
    assert heard(rig).endswith("Steps done: 1 of 3. Now: Fix the bug.")


async def wake(rig):
    await rig.agent.context.wake()
    await rig.settle()


async def test_background_work_is_a_task_whose_report_waits_for_a_listener(rig, begin):
    await begin()
    first = await rig.delegate("Start the slow suite.")
    await rig.agent.finish("Started.")
    await rig.voice.hold_file("notes.txt", "text/plain", b"notes")
    await rig.detach()
    await wake(rig)
    assert (rig.received[-1].follows, rig.received[-1].files) == (True, ())
    await rig.agent.finish("Three tests failed.")
    await rig.restart()
    await rig.attach()
    assert heard(rig) == "Three tests failed."
    task = rig.state.last_task
    assert (task.follows, task.status, task.title) == (first, "completed", "Start the slow suite")
    assert rig.state.files, "They are for the user's next request."


async def test_background_work_is_gated_and_asked_about(rig, begin):
    await begin(manual=True)
    await rig.delegate()
    await rig.agent.finish("Started.")
    await rig.speaker.play()
    await wake(rig)
    await rig.agent.report("progress", "Cleaning up.")
    held = await rig.begin(rig.agent.turn.before_tool(REMOVE))
    assert not held.done()
    await rig.speaker.play()
    assert held.done()
    asking = await rig.begin(rig.agent.turn.ask_permission(REMOVE))
    await rig.speaker.play()
    await rig.speak("No.")
    assert asking.result() is False


async def test_background_work_joins_a_task_that_waits_for_an_answer(rig, begin):
    await begin()
    task = await rig.delegate()
    await rig.agent.report("question", "Which branch?")
    await rig.agent.finish()
    await wake(rig)
    await rig.agent.finish(text="The build passed.")
    assert heard(rig).endswith("The build passed.")
    assert [(t.id, t.status) for t in rig.state.tasks.values()] == [(task, "waiting-user")]


@BOTH_MODES
async def test_a_wake_as_the_turn_ends_is_followed_and_may_say_nothing(rig, begin, mode):
    await begin(mode=mode)
    await rig.type("Start the slow suite.")
    await wake(rig)
    await rig.agent.finish(text="Started.")
    await rig.agent.finish()
    assert [task.status for task in rig.state.tasks.values()] == ["completed"] * 2
    assert heard(rig).endswith("Started.")
