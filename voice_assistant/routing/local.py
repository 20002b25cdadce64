"""The router that needs no language model."""

import dataclasses
from functools import partial

from anyio import to_thread
from msgspec.structs import replace

from host_shim.api import Embedder
from voice_assistant.events import Action, Decision
from voice_assistant.routing import LookUp, RoutingRequest
from voice_assistant.routing.control import PADDING, control_decision, meanings
from voice_assistant.routing.intents import Guess, asks, guess, is_imperative
from voice_assistant.routing.places import named_project, place, reach_back
from voice_assistant.routing.topics import without_opening
from voice_assistant.text.language import language
from voice_assistant.text.words import clauses, words

_POSSIBLE = 0.38
_LIKELY = 0.42
_CLEAR = 0.62
_CHAT = ("greeting", "presence", "thanks", "praise", "goodbye", "help", "other")
_HARMLESS: dict[str, Action] = {
    "status": "status",
    "hush": "hush",
    "resume": "resume",
    "repeat": "repeat",
}


class LocalRouter:
    """Routes by rules and by likeness to examples. Likeness never cancels or approves."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder

    async def route(self, request: RoutingRequest) -> Decision | LookUp:
        if decision := control_decision(request) or _unplaced_phrase(request):
            return decision
        if request.places is None and not request.parallel:
            return await self._by_intent(request)

        project, text = named_project(request)
        if not project and (earlier := reach_back(request)):
            return earlier
        bare = without_opening(text, "besides") if request.parallel else text
        # Work on the side is no answer to the question that another task has open.
        state = "idle" if bare != text or project else request.state
        decision = await self._by_intent(dataclasses.replace(request, text=bare, state=state))
        if decision.action not in ("delegate", "update"):
            return decision if state == request.state else await self._by_intent(request)
        if bare != request.text:
            decision = replace(decision, instruction=bare)
        return place(decision, request, project, beside=bare != text)

    async def _by_intent(self, request: RoutingRequest) -> Decision:
        work = partial(guess, request.text, self._embedder, state=request.state)
        if self._embedder is None:
            return _decide(request, work())
        return _decide(request, await to_thread.run_sync(work, abandon_on_cancel=True))


def _unplaced_phrase(request: RoutingRequest) -> Decision | None:
    """Control phrases that contradict each other, or that answer no question of the task's."""
    heard = meanings(request.text)
    if heard is None:
        return None
    core = heard - PADDING
    if not core and "thanks" in heard:
        return _decide(request, Guess("thanks", 1.0, "only thanks"))
    if heard == {"polite"}:
        return None
    if request.state in ("idle", "running") and request.invited:
        if core <= {"yes", "proceed"}:
            return _instruct(request, "a yes to the assistant's last question")
        if core <= {"no", "negation", "wait"}:
            return _say(request, "chat", "chat_okay", "a no to the assistant's last question")
    if core == {"proceed"} and is_imperative(request.text):
        return None
    if request.state == "running" and core <= {"yes", "proceed"}:
        return _say(request, "chat", "carrying_on", "a go-ahead for work that is under way")
    return _ask(request, f"control phrases with no one meaning here: {', '.join(sorted(core))}")


def _decide(request: RoutingRequest, found: Guess) -> Decision:
    intent, reason = found.intent, found.reason
    if request.state == "approval" and (answer := _during_approval(request, found)):
        return answer
    if request.state == "question" and not _leaves_the_question(request, found):
        return _instruct(request, f"taken as the answer; {reason}")
    if found.score < _least_score(request, intent) or intent == "unsure":
        return _ask(request, f"unsure; {reason}")
    if intent == "work":
        return _instruct(request, reason)
    if intent in _HARMLESS:
        return Decision(_HARMLESS[intent], "local", reason)
    if intent in _CHAT:
        return _say(request, "chat", f"chat_{intent}", reason)
    if request.state == "idle":
        return _say(request, "chat", "no_task", reason)
    if intent == "keep":
        return _say(request, "chat", "carrying_on", reason)
    return _say(request, "clarify", "confirm_cancel", reason)


def _least_score(request: RoutingRequest, intent: str) -> float:
    """The more a mistake would cost, the surer the guess must be."""
    if intent == "other" and not asks(request.text):
        return _CLEAR  # Calling an instruction small talk would lose it.
    harmless = request.state == "running" and intent in ("status", "keep")
    return _POSSIBLE if harmless else _LIKELY


def _during_approval(request: RoutingRequest, found: Guess) -> Decision | None:
    """A new instruction refuses the action, so it takes more than it does at other times."""
    text = request.text
    first, *rest = clauses(text)
    answer = (meanings(first) or PADDING) - PADDING
    clear = found.score >= _CLEAR and not asks(text)
    # After a no, a statement is the reason for it rather than another instruction.
    if found.intent == "work" and (is_imperative(text) or (clear and answer != {"no"})):
        # "Yes, remove it" may be the very action that was asked about.
        if not (answer and answer <= {"yes", "proceed"} and len(words(" ".join(rest))) <= 3):
            return _instruct(request, found.reason)
    elif found.score >= _CLEAR and found.intent in ("repeat", "hush", "cancel"):
        return None
    elif answer == {"no"} and not (asks(text) or request.confirming_cancel):
        return Decision("deny", "local", "opens with a no")
    return _ask(request, f"neither a plain answer nor an instruction; {found.reason}")


def _leaves_the_question(request: RoutingRequest, found: Guess) -> bool:
    """An answer can be any words at all, so only a clear other meaning is not one."""
    if found.intent in ("status", "help", "presence", "other"):
        return found.score >= _CLEAR and asks(request.text)
    if found.intent == "repeat" and asks(request.text):
        return found.score >= _LIKELY
    return found.score >= _CLEAR and found.intent in ("repeat", "hush", "cancel", "thanks")


def _instruct(request: RoutingRequest, reason: str) -> Decision:
    return Decision("delegate" if request.state == "idle" else "update", "local", reason)


def _ask(request: RoutingRequest, reason: str) -> Decision:
    if request.confirming_cancel and request.state != "idle":
        return _say(request, "clarify", "confirm_cancel", reason)
    phrase = "approval_unclear" if request.state == "approval" else "unclear"
    return _say(request, "clarify", phrase, reason)


def _say(request: RoutingRequest, action: Action, phrase: str, reason: str) -> Decision:
    reply = language(request.language).say(phrase)
    return Decision(action, "local", reason, reply=reply, confirm_cancel=phrase == "confirm_cancel")
