import asyncio

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voice_assistant.errors import ModelError
from voice_assistant.routing import Decision, RoutingRequest
from voice_assistant.routing.pipeline import decide
from voice_assistant.testing.clock import VirtualClock
from voice_assistant.text.language import language

say = language("en").say


class Scripted:
    def __init__(self, answer):
        self.answer, self.calls = answer, 0

    async def route(self, request):
        self.calls += 1
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


class Stalled:
    async def route(self, request):
        await anyio.sleep_forever()


def routed(clock, frontend=None, local=None, text="Fix the tests.", state="idle", **options):
    request = RoutingRequest(text, state)
    return decide(request, frontend=frontend, local=local, clock=clock, **options)


async def test_a_control_phrase_reaches_no_router(clock):
    router = Scripted(None)
    assert (await routed(clock, router, router, "Be quiet.")).action == "hush"
    assert router.calls == 0


async def test_the_frontend_is_asked_once_and_its_decision_stands(clock):
    answer = Decision("chat", "model", "small talk", reply="Hello.")
    frontend, local = Scripted(answer), Scripted(None)
    assert await routed(clock, frontend, local) == answer
    assert (frontend.calls, local.calls) == (1, 0)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (ModelError("401 from the provider\nbody"), "failed: 401 from the provider;"),
        (TimeoutError(), "failed: TimeoutError"),
        (Decision("chat", "model", reply=" "), "chat without a reply"),
        (Decision("dance", "model"), "no valid decision"),
        (Decision("chat", "model", reply=5), "other than text"),
        (None, "no valid decision"),
    ],
)
async def test_a_failing_frontend_hands_over_with_the_cause(clock, answer, cause):
    local = Scripted(Decision("delegate", "mine", "my reason"))
    decision = await routed(clock, Scripted(answer), local)
    assert decision.source == "mine"
    assert cause in decision.reason
    assert decision.reason.endswith("my reason")


@pytest.mark.parametrize(("slow", "seconds"), [("frontend", 3), ("local", 10)])
async def test_a_slow_router_is_given_up_at_its_deadline(clock, slow, seconds):
    pending = asyncio.create_task(routed(clock, **{slow: Stalled()}))
    await clock.advance(seconds - 0.1)
    assert not pending.done()
    await clock.advance(0.2)
    assert pending.result().action == "delegate"
    assert f"the {slow} router took more than {seconds} s" in pending.result().reason


async def test_rules_decide_when_both_routers_fail(clock):
    decision = await routed(clock, Scripted(OSError("down")), Scripted(ModelError("no model")))
    assert (decision.action, decision.source) == ("delegate", "local")
    assert "down" in decision.reason
    assert "no model" in decision.reason


@pytest.mark.parametrize(
    ("state", "given_action", "expected"),
    [
        ("running", "delegate", "update"),
        ("question", "delegate", "update"),
        ("approval", "delegate", "update"),
        ("idle", "update", "delegate"),
    ],
)
async def test_an_instruction_is_made_to_fit_the_state(clock, state, given_action, expected):
    frontend = Scripted(Decision(given_action, "model", instruction="fix test_login"))
    decision = await routed(clock, frontend, state=state)
    assert (decision.action, decision.instruction) == (expected, "fix test_login")


@pytest.mark.parametrize("which", ["frontend", "local"])
async def test_no_router_can_approve(clock, which):
    router = Scripted(Decision("approve", "control", standing=True))
    decision = await routed(clock, **{which: router}, state="approval")
    assert (decision.action, decision.standing) == ("clarify", False)
    assert decision.reply == say("approval_unclear")


async def test_a_question_always_has_the_right_words(clock):
    assert (await routed(clock, Scripted(Decision("clarify", "model")))).reply == say("unclear")
    misleading = Scripted(Decision("clarify", "model", reply="Keep going?", confirm_cancel=True))
    assert (await routed(clock, misleading, state="running")).reply == say("confirm_cancel")
    assert (await routed(clock, misleading)).reply == say("no_task")


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text(), st.sampled_from(["idle", "running", "question", "approval"]))
def test_any_text_gets_a_decision_with_a_reason(text, state):
    decision = asyncio.run(routed(VirtualClock(), text=text, state=state))
    assert decision.reason
    assert decision.action not in ("cancel", "approve")
