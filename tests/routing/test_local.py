from pathlib import Path

import pytest

from benchmarks.routing import read_cases, score
from voice_assistant.routing import RoutingRequest
from voice_assistant.routing.local import LocalRouter
from voice_assistant.routing.pipeline import decide
from voice_assistant.text.language import language
from voice_assistant.text.words import phrases, words

HERE = Path(__file__).parent
say = language("en").say


@pytest.fixture(params=["embedder", "words"])
def route(request, embedder):
    router = LocalRouter(embedder if request.param == "embedder" else None)
    return lambda *args, **situation: router.route(RoutingRequest(*args, **situation))


@pytest.mark.parametrize("name", ["reference", "cancel_or_approve", "held_out"])
@pytest.mark.parametrize(("with_embedder", "least"), [(True, 0.8), (False, 0.7)])
async def test_accuracy_with_no_wrong_cancel_or_approval(embedder, name, with_embedder, least):
    cases = read_cases(HERE / f"{name}.tsv")
    outcomes = await score(cases, LocalRouter(embedder if with_embedder else None))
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
    asked = await route("How is the migration coming along?", "running", task="Migrate the users.")
    assert asked.action == "status"


async def test_chat_says_what_works_in_the_configured_language(route):
    assert (await route("What are you able to do?")).reply == say("chat_help")
    assert (await route("你好", language="zh")).reply == language("zh").say("chat_greeting")


@pytest.mark.parametrize(("state", "action"), [("idle", "delegate"), ("running", "update")])
@pytest.mark.parametrize(
    "text",
    ["Speed up the invoice export", "Vorp skreel mandle.", "Thanks, now push it.", "发票导出太慢"],
)
async def test_what_is_addressed_and_not_surely_ours_goes_to_the_agent(route, text, state, action):
    assert (await route(text, state)).action == action


@pytest.mark.parametrize("addressed", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "B",
        "Postgres",
        "go with your recommendation",
        "Looks good to me.",
        "Skip it.",
        "No.",
        "Yes, please.",
        "你决定",
    ],
)
async def test_any_answer_reaches_the_agent(route, text, addressed):
    assert (await route(text, "question", addressed=addressed)).action == "update"
    assert (await route(text, invited=True, addressed=addressed)).action == "delegate"


@pytest.mark.parametrize("state", ["idle", "running"])
@pytest.mark.parametrize(
    "text",
    [
        "Have you seen my glasses?",
        "She wants pasta for dinner.",
        "What time is it?",
        "孩子们吃饭了吗？",
    ],
)
async def test_talk_in_the_room_gets_silence(route, text, state):
    decision = await route(text, state, addressed=False)
    assert (decision.action, decision.reply) == ("ignore", None)


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("Fix the login page.", "delegate"),
        ("修复登录页面。", "delegate"),
        ("Hey assistant, have you seen my glasses?", "delegate"),
        ("Can you hear me?", "chat"),
    ],
)
async def test_hands_free_work_and_words_to_the_assistant_are_taken(route, text, action):
    assert (await route(text, addressed=False)).action == action


@pytest.mark.parametrize("text", ["Probably.", "Which files?", "Yes, remove it.", "Yes, wait, no."])
async def test_a_doubtful_answer_to_a_permission_request_is_asked_again(route, text):
    decision = await route(text, "approval")
    assert (decision.action, decision.reply) == ("clarify", say("approval_unclear"))


async def test_an_unclear_answer_keeps_the_cancel_question_open(route):
    assert (await route("Yes, no.", "running", confirming_cancel=True)).confirm_cancel


async def test_a_doubtful_cancel_is_kept_for_the_agent(embedder, clock):
    request = RoutingRequest("Forget the whole thing.", "running")
    decision = await decide(request, frontend=None, local=LocalRouter(embedder), clock=clock)
    assert (decision.confirm_cancel, decision.instruction) == (True, request.text)
    assert decision.reply == say("confirm_cancel_or_pass")
