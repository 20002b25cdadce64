"""One utterance to one decision: control phrases, then the frontend router, then the local one."""

from typing import get_args

from msgspec.structs import replace

from host_shim.api import Clock
from voice_assistant.deadline import deadline
from voice_assistant.events import Action, Decision
from voice_assistant.language import language
from voice_assistant.routing import Router, RoutingRequest
from voice_assistant.routing.control import control_decision
from voice_assistant.routing.local import LocalRouter

_LOCAL_TIMEOUT = 10.0
"""Long enough to load the embedder on a busy machine. A slow download goes on in its thread."""


async def decide(
    request: RoutingRequest,
    *,
    frontend: Router | None,
    local: Router | None,
    clock: Clock,
    timeout: float = 3.0,  # noqa: ASYNC109 - it limits the frontend alone, on the injected clock
) -> Decision:
    """A decision that fits the state. It never raises: `reason` names each router that failed."""
    if decision := control_decision(request):
        return decision
    failures: list[str] = []
    for name, router, seconds in (
        ("frontend", frontend, timeout),
        ("local", local, _LOCAL_TIMEOUT),
    ):
        if router is None:
            continue
        outcome = await _attempt(router, request, clock, seconds)
        if isinstance(outcome, Decision):
            break
        failures.append(f"the {name} router {outcome}")
    else:
        outcome = await LocalRouter(None).route(request)
    decision = _fit(outcome, request)
    return replace(decision, reason="; ".join(filter(None, (*failures, decision.reason))))


async def _attempt(
    router: Router, request: RoutingRequest, clock: Clock, seconds: float
) -> Decision | str:
    """The router's decision, or what went wrong."""
    with deadline(clock, seconds):
        try:
            answer = await router.route(request)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            return f"failed: {cause}"
        return _nonsense(answer) or answer
    return f"took more than {seconds:g} s"


def _nonsense(answer: object) -> str | None:
    if not isinstance(answer, Decision) or answer.action not in get_args(Action):
        return "gave no valid decision"
    if not all(isinstance(text or "", str) for text in (answer.reply, answer.instruction)):
        return "gave something other than text"
    if answer.action == "chat" and not (answer.reply or "").strip():
        return "chose chat without a reply"
    return None


def _fit(decision: Decision, request: RoutingRequest) -> Decision:
    say = language(request.language).say
    idle = request.state == "idle"
    unclear = say("approval_unclear" if request.state == "approval" else "unclear")

    def becomes(action: Action, why: str, reply: str | None = None) -> Decision:
        reason = "; ".join(filter(None, (decision.reason, why)))
        instruction = None if reply else decision.instruction
        return Decision(action, decision.source, reason, instruction, reply)

    match decision.action:
        case "delegate" if not idle:
            return becomes("update", "a task is active")
        case "update" if idle:
            return becomes("delegate", "no task is active")
        case "approve":
            return becomes("clarify", "only a plain yes approves", unclear)
        case "clarify" if decision.confirm_cancel and idle:
            return becomes("chat", "no task is active", say("no_task"))
        case "clarify" if decision.confirm_cancel:
            # The next yes cancels, so the question must be exactly that one.
            return replace(decision, reply=say("confirm_cancel"))
        case "clarify" if not (decision.reply or "").strip():
            return replace(decision, reply=unclear)
    return decision
