"""The frontend model: one call turns an utterance into a decision."""

import json
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, cast

import msgspec

from voice_assistant.errors import ModelError
from voice_assistant.models.agent import AgentModel
from voice_assistant.models.completion import complete, prompt
from voice_assistant.routing import Action, Decision, RoutingRequest

if TYPE_CHECKING:
    from pydantic_ai.models import Model

_HISTORY = 12
_Words = Annotated[str, msgspec.Meta(pattern=r"\S")]


class _Choice(msgspec.Struct, tag_field="action"):
    pass


class _Chat(_Choice, tag="chat"):
    reply: _Words


class _Clarify(_Choice, tag="clarify"):
    reply: _Words
    confirm_cancel: bool = False


class _Delegate(_Choice, tag="delegate"):
    instruction: _Words


class _Update(_Choice, tag="update"):
    instruction: _Words


# There is no `approve`: only the user's own plain yes allows an action.
_BARE = [
    msgspec.defstruct(action, [], bases=(_Choice,), tag=action)
    for action in ("status", "cancel", "hush", "resume", "repeat", "deny", "ignore")
]
_CHOICES: Any = reduce(or_, [_Chat, _Clarify, _Delegate, _Update, *_BARE])


class ModelRouter:
    """Implements `Router`. It asks for JSON in plain text, so the server needs no tool support."""

    def __init__(self, model: "Model | AgentModel") -> None:
        self._model = model

    async def route(self, request: RoutingRequest) -> Decision:
        pieces: list[str] = []
        await complete(self._model, prompt("route"), _situation(request), pieces.append)
        choice = _parse("".join(pieces))
        action = cast(Action, choice.__struct_config__.tag)
        return Decision(action, "model", "the model's choice", **msgspec.structs.asdict(choice))


def _situation(request: RoutingRequest) -> dict[str, object]:
    history = [
        {said.role: said.text} | ({"cut_off_here": True} if said.cut else {})
        for said in request.history[-_HISTORY:]
    ]
    known = {
        "language": request.language,
        "history": history,
        "state": request.state,
        "task": request.task,
        "last_report": request.progress,
        "open_question": request.question,
        "interrupted_task": request.interrupted_task,
        "assistant_was_speaking": request.speaking,
        "assistant_asked_whether_to_cancel": request.confirming_cancel,
        "unheard_speech_is_parked": request.parked,
    }
    return {name: value for name, value in known.items() if value} | {"utterance": request.text}


def _parse(answer: str) -> _Choice:
    # Small models think aloud first, or put a code fence around the object.
    _, brace, rest = answer.rpartition("</think>")[2].partition("{")
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(brace + rest)
        choice: _Choice = msgspec.convert(value, _CHOICES)
    except json.JSONDecodeError:
        raise ModelError("The model gave no valid decision: its answer is not JSON.") from None
    except msgspec.ValidationError as error:
        raise ModelError(f"The model gave no valid decision: {str(error)[:200]}.") from None
    if '"action"' in rest[end - 1 :]:
        raise ModelError("The model gave no valid decision: it gave more than one.")
    return choice
