"""One streamed model call, with every way that it can go wrong turned into a `ModelError`."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from typing import TYPE_CHECKING

from host_shim.api import Usage
from voice_assistant.errors import ModelError
from voice_assistant.models.agent import AgentModel
from voice_assistant.models.providers import start_loading

if TYPE_CHECKING:
    from pydantic_ai import ModelResponse
    from pydantic_ai.models import Model

_CUT_SHORT = "its answer was cut short"
_BAD_ENDINGS = {
    "length": "it stopped at its length limit",
    "content_filter": "a content filter stopped it",
    "tool_call": "it called a tool instead of answering",
    "error": _CUT_SHORT,
}


@cache
def prompt(name: str) -> str:
    path = files("voice_assistant.models") / "prompts" / f"{name}.md"
    return path.read_text(encoding="utf-8")


async def complete(
    model: "Model | AgentModel",
    instructions: str,
    data: Mapping[str, object],
    emit: Callable[[str], None],
) -> Usage | None:
    """Hand each piece of the answer to `emit`, and return what the call took, if that is told.

    `data` goes as JSON, so no text can leave it.
    """
    text = json.dumps(data, ensure_ascii=False)
    if isinstance(model, AgentModel):
        return await model.complete(instructions, text, emit)
    try:
        response = await _stream(model, instructions, text, emit)
    except asyncio.CancelledError:
        start_loading(model)  # It may have been unloaded while idle, and too slow for that reason.
        raise
    except Exception as error:
        # In mid-stream the clients let their HTTP and JSON libraries' errors through.
        raise ModelError(f"The model {model.model_name} failed: {_cause(error)}.") from error
    if fault := _fault(response):
        raise ModelError(f"The model {model.model_name} failed: {fault}.")
    return _usage(response)


async def _stream(
    model: "Model", instructions: str, text: str, emit: Callable[[str], None]
) -> "ModelResponse":
    from pydantic_ai import ModelRequest, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
    from pydantic_ai.direct import model_request_stream

    request = ModelRequest.user_text_prompt(text, instructions=instructions)
    # Someone is waiting. pydantic-ai sends the least thinking that the model is known to accept.
    async with model_request_stream(model, [request], model_settings={"thinking": False}) as stream:
        async for event in stream:
            match event:
                case (
                    PartStartEvent(part=TextPart(content=piece))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=piece))
                ) if piece:
                    emit(piece)
        return stream.get()


def _fault(response: "ModelResponse") -> str | None:
    ended = response.finish_reason or "finish_reason" in (response.provider_details or {})
    if response.provider_url and not ended:
        return _CUT_SHORT
    if response.tool_calls:  # Not every API gives that as its reason for ending.
        return _BAD_ENDINGS["tool_call"]
    empty = not (response.text or "").strip()
    return _BAD_ENDINGS.get(response.finish_reason or "", "it said nothing" if empty else None)


def _usage(response: "ModelResponse") -> Usage | None:
    used = response.usage
    if not (used.input_tokens or used.output_tokens):
        return None
    return Usage(used.input_tokens, used.output_tokens, _cost(response))


def _cost(response: "ModelResponse") -> float | None:
    """By the price list that pydantic-ai ships."""
    try:
        price = response.cost()
    except (LookupError, ValueError):
        return None
    # A compatible server does not charge what the provider whose API it copies does.
    own = re.match(price.provider.api_pattern, response.provider_url or "")
    return float(price.total_price) if own else None


def _cause(error: BaseException) -> str:
    from pydantic_ai import ModelHTTPError, UnexpectedModelBehavior

    if isinstance(error, ModelHTTPError) and error.status_code >= HTTPStatus.MULTIPLE_CHOICES:
        return _refusal(error.status_code, error.body)
    chain = [error]
    while chain[-1].__cause__ and len(chain) < 10:
        chain.append(chain[-1].__cause__)
    # By name, as each client has classes of its own for the same things.
    kinds = " ".join(type(link).__name__ for link in chain)
    if "Timeout" in kinds:
        return "it timed out"
    if "ConnectError" in kinds:
        return "its server could not be reached"
    if "ProtocolError" in kinds or "ReadError" in kinds or "finish_reason" in str(error):
        return _CUT_SHORT
    if any(isinstance(link, ValueError | UnexpectedModelBehavior) for link in chain):
        return "its answer was malformed"
    return _one_line(error) or type(error).__name__


def _refusal(status: int, body: object) -> str:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return f"its server refused the key (HTTP {status})"  # the body may quote the key
    while isinstance(body, dict):
        body = body.get("error") or body.get("message")
    what = "it is rate-limited" if status == HTTPStatus.TOO_MANY_REQUESTS else "its server refused"
    return f"{what} (HTTP {status}{f': {_one_line(body)}' if body else ''})"


def _one_line(value: object) -> str:
    return " ".join(str(value).split())[:200].rstrip(".")
