from pathlib import Path

import pytest

from benchmarks.routing import read_cases, score
from voice_assistant.routing import RoutingRequest
from voice_assistant.routing.local import LocalRouter
from voice_assistant.text.language import language
from voice_assistant.text.words import phrases, words

HERE = Path(__file__).parent
say = language("en").say


@pytest.fixture(params=["embedder", "rules"])
def route(request, embedder):
    router = LocalRouter(embedder if request.param == "embedder" else None)
    return lambda *args, **situation: router.route(RoutingRequest(*args, **situation))


@pytest.mark.parametrize("name", ["reference", "tuning", "held_out"])
@pytest.mark.parametrize(("with_embedder", "least"), [(True, 0.9), (False, 0.8)])
async def test_accuracy_with_no_wrong_cancel_or_approval(embedder, name, with_embedder, least):
    outcomes = await score(HERE / f"{name}.tsv", LocalRouter(embedder if with_embedder else None))
    assert not [each for each in outcomes if each.harmful]
    assert not [each for each in outcomes if "router failed" in each.decision.reason]
    assert sum(each.right for each in outcomes) / len(outcomes) >= least


@pytest.mark.parametrize("name", ["reference", "held_out"])
def test_the_measuring_sets_are_not_among_the_examples(name):
    examples = set().union(*phrases("examples").values())
    assert not examples & {words(request.text) for request, _ in read_cases(HERE / f"{name}.tsv")}


@pytest.mark.parametrize("state", ["running", "question", "approval"])
async def test_even_a_perfect_likeness_only_asks_whether_to_cancel(route, state):
    decision = await route("Stop working on that.", state)
    assert (decision.action, decision.confirm_cancel) == ("clarify", True)
    assert (decision.source, decision.reply) == ("local", say("confirm_cancel"))
    assert "cancel" in decision.reason


async def test_an_instruction_starts_a_task_or_updates_the_active_one(route):
    assert (await route("Rename the helper.", "idle")).action == "delegate"
    for state in ("running", "question", "approval"):
        assert (await route("Rename the helper.", state)).action == "update"


async def test_chat_and_status_leave_a_running_task_alone(route):
    assert (await route("Thanks!", "running")).reply == say("chat_thanks")
    assert (await route("Is the migration done yet?", "running")).action == "status"


async def test_chat_says_what_works_in_the_configured_language(route):
    assert (await route("What are you able to do?")).reply == say("chat_help")
    assert (await route("你好", language="zh")).reply == language("zh").say("chat_greeting")


@pytest.mark.parametrize("state", ["idle", "running"])
async def test_gibberish_gets_a_question(route, state):
    decision = await route("Vorp skreel mandle.", state)
    assert (decision.action, decision.reply) == ("clarify", say("unclear"))


@pytest.mark.parametrize("text", ["Probably.", "Which files?", "Yes, remove it.", "Yes, wait, no."])
async def test_a_doubtful_answer_to_a_permission_request_is_asked_again(route, text):
    decision = await route(text, "approval")
    assert (decision.action, decision.reply) == ("clarify", say("approval_unclear"))


async def test_an_unclear_answer_keeps_the_cancel_question_open(route):
    assert (await route("Yes, no.", "running", confirming_cancel=True)).confirm_cancel


async def test_a_yes_to_an_offer_in_a_result_is_a_request(route):
    assert (await route("Yes, please.", invited=True)).action == "delegate"
    assert (await route("No.", invited=True)).action == "chat"


async def test_a_plain_instruction_does_not_wait_for_the_embedder():
    class Absent:
        def similarities(self, text, candidates):
            raise AssertionError("the embedder was used")

    decision = await LocalRouter(Absent()).route(RoutingRequest("Could you run the tests?"))
    assert decision.action == "delegate"
