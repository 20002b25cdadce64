"""The consumer's four methods, as tools for a realtime voice provider."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RouteTranscription(_Arguments):
    """Hand over what the user just said. It is answered, delegated or applied to the task."""

    text: str = Field(description="The user's words, unchanged.")


class RealtimeDelegation(_Arguments):
    """Start a task with the background agent. Its reports arrive later, by themselves."""

    input: str = Field(description="The request, complete enough to stand alone.")
    transcript_delta: str | None = Field(None, description="The user's own recent words.")


class SendTaskMessage(_Arguments):
    """Correct or extend an active task, or answer its question."""

    delegation_id: str
    message: str


class CancelTask(_Arguments):
    """Stop an active task."""

    delegation_id: str


TOOL_ARGUMENTS: dict[str, type[BaseModel]] = {
    "route_transcription": RouteTranscription,
    "realtime_delegation": RealtimeDelegation,
    "send_task_message": SendTaskMessage,
    "cancel_task": CancelTask,
}


def tool_schemas() -> list[dict[str, Any]]:
    """Each tool's `name`, `description` and `parameters`, the last as JSON Schema."""
    return [
        {"name": name, "description": model.__doc__, "parameters": model.model_json_schema()}
        for name, model in TOOL_ARGUMENTS.items()
    ]


def describe_invalid(error: ValidationError) -> str:
    """One line that names each wrong field."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'arguments'}: {problem['msg']}"
        for problem in error.errors()
    )
