import json
import re

import pytest

from tests.model_server import Reply
from voice_assistant.errors import ModelError
from voice_assistant.models import ModelRouter
from voice_assistant.models.completion import prompt
from voice_assistant.routing import RoutingRequest, Said

HELLO = RoutingRequest("hello")


async def test_chat_is_answered_in_the_one_call_which_offers_no_tools(server, model):
    server.queue(Reply(['{"action": "chat", ', '"reply": "Good morning."}']))
    decision = await ModelRouter(model).route(HELLO)
    assert (decision.action, decision.reply, decision.source) == ("chat", "Good morning.", "model")
    assert [request.tool_names for request in server.requests] == [[]]


async def test_the_model_gets_the_task_and_the_last_twelve_utterances_as_heard(server, model):
    earlier = [Said("user", f"line {number}") for number in range(20)]
    history = (*earlier, Said("assistant", "There are two ways.", cut=True))
    server.queue('{"action": "update", "instruction": "Archive the table."}')
    decision = await ModelRouter(model).route(
        RoutingRequest('the "second"', "question", history, "Tidy up", question="Drop or archive?")
    )
    sent = json.loads(server.requests[0].last_text)
    assert sent.pop("history") == [
        *({"user": f"line {number}"} for number in range(9, 20)),
        {"assistant": "There are two ways.", "cut_off_here": True},
    ]
    assert sent == {
        "language": "en",
        "state": "question",
        "task": "Tidy up",
        "open_question": "Drop or archive?",
        "utterance": 'the "second"',
    }
    assert (decision.action, decision.instruction) == ("update", "Archive the table.")


async def test_the_model_is_told_when_the_words_may_be_meant_for_someone_else(server, model):
    server.queue('{"action": "ignore"}')
    await ModelRouter(model).route(RoutingRequest("dinner is ready", addressed=False))
    assert json.loads(server.requests[0].last_text)["may_be_overheard"] is True


async def test_every_answer_that_the_prompt_shows_is_accepted(server, model):
    shown = re.findall(r"^\{.*\}$", prompt("route"), re.MULTILINE)
    server.queue(*shown)
    actions = [(await ModelRouter(model).route(HELLO)).action for _ in shown]
    assert actions == [json.loads(answer)["action"] for answer in shown]
    assert len(set(actions)) == 11


@pytest.mark.parametrize(
    "answer",
    [
        'Sure!\n```json\n{"action": "status"}\n```',
        '<think>Not {"action": "cancel"}.</think>{"action": "status"}',
        '{"action": "status", "reply": "It is all done.", "instruction": null}',
    ],
)
async def test_a_small_models_wrapping_and_stray_fields_are_dropped(server, model, answer):
    server.queue(answer)
    decision = await ModelRouter(model).route(HELLO)
    assert (decision.action, decision.reply) == ("status", None)


@pytest.mark.parametrize(
    "answer",
    [
        "I would love to help.",
        '{"action": "approve"}',
        '{"action": "chat"}',
        '{"action": "delegate", "instruction": " "}',
        '{"reply": "Hello."}',
        '{"action": "cancel"} or {"action": "hush"}',
    ],
)
async def test_an_impossible_decision_is_an_error_and_is_not_retried(server, model, answer):
    server.queue(answer)
    with pytest.raises(ModelError, match=r"^The model gave no valid decision: .+\.$"):
        await ModelRouter(model).route(HELLO)
    assert len(server.requests) == 1


async def test_a_rate_limit_is_named_and_not_retried(server, model):
    server.queue(Reply(status=429))
    with pytest.raises(ModelError, match="rate-limited"):
        await ModelRouter(model).route(HELLO)
    assert len(server.requests) == 1
