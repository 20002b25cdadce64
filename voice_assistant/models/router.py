"""The frontend model: one call turns an utterance into a decision."""

import json
from functools import reduce
from operator import or_
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, cast

import msgspec

from voice_assistant.errors import ModelError
from voice_assistant.models.agent import AgentModel
from voice_assistant.models.completion import complete, prompt
from voice_assistant.routing import Action, Decision, LookUp, Places, RoutingRequest, Thread

if TYPE_CHECKING:
    from pydantic_ai.models import Model

_HISTORY = 12
_EXCERPT = 400
_Words = Annotated[str, msgspec.Meta(pattern=r"\S")]


class _Choice(msgspec.Struct, tag_field="action"):
    pass


class _Chat(_Choice, tag="chat"):
    reply: _Words


class _Clarify(_Choice, tag="clarify"):
    reply: _Words
    confirm_cancel: bool = False
    task_id: str | None = None


class _Delegate(_Choice, tag="delegate"):
    instruction: _Words
    title: str | None = None
    session: str | None = None
    project: str | None = None


class _Update(_Choice, tag="update"):
    instruction: _Words
    task_id: str | None = None


class _Status(_Choice, tag="status"):
    task_id: str | None = None


class _Cancel(_Choice, tag="cancel"):
    task_id: str | None = None


class _Search(_Choice, tag="search"):
    words: _Words


class _Read(_Choice, tag="read"):
    sessions: tuple[str, ...]


# There is no `approve`: only the user's own plain yes allows an action.
_BARE = [
    msgspec.defstruct(action, [], bases=(_Choice,), tag=action)
    for action in ("hush", "resume", "repeat", "deny", "ignore")
]
_CHOICES: Any = reduce(
    or_, [_Chat, _Clarify, _Delegate, _Update, _Status, _Cancel, _Search, _Read, *_BARE]
)


class ModelRouter:
    """Implements `Router`. It asks for JSON in plain text, so the server needs no tool support."""

    def __init__(self, model: "Model | AgentModel") -> None:
        self._model = model

    async def route(self, request: RoutingRequest) -> Decision | LookUp:
        instructions, data = [prompt("route")], _situation(request)
        if request.parallel:
            instructions.append(prompt("tasks"))
            data = _tasks(request) | data
        if request.places:
            instructions.append(prompt("places"))
            data = _places(request.places) | data
        pieces: list[str] = []
        usage = await complete(self._model, "\n".join(instructions), data, pieces.append)
        match choice := _parse("".join(pieces)):
            case _Search(words):
                return LookUp(search=words, usage=usage)
            case _Read(sessions):
                return LookUp(read=sessions, usage=usage)
        action = cast(Action, choice.__struct_config__.tag)
        fields = msgspec.structs.asdict(choice)
        return Decision(action, "model", "the model's choice", **fields, usage=usage)


def _tasks(request: RoutingRequest) -> dict[str, object]:
    tasks = [
        _given(
            task_id=task.id,
            title=task.title,
            request=task.request[:_EXCERPT],
            ended=not task.active,
            last_report=(task.progress or "")[:_EXCERPT],
            is_asking=task.asking,
            spoke_last=task.spoke_last,
            was_interrupted=task.interrupted,
        )
        for task in request.tasks
    ]
    return {"tasks": tasks}


def _places(places: Places) -> dict[str, object]:
    def described(thread: Thread) -> dict[str, object]:
        return _given(
            session=thread.session,
            title=thread.title,
            project=PurePath(thread.workspace).name,
            minutes_ago=str(round(thread.age / 60)),
            excerpt=thread.excerpt,
            spoke_last=thread.spoke_last,
            was_interrupted=thread.interrupted,
            ending=places.endings.get(thread.session),
        )

    known = {"projects": list(places.projects), "recent": list(map(described, places.recent))}
    return known | ({} if places.found is None else {"found": list(map(described, places.found))})


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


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
        "may_be_overheard": not request.addressed,
    }
    return _given(**known) | {"utterance": request.text}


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
