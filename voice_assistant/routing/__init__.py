"""Deciding what an utterance asks for. Routing has no effects."""

from dataclasses import dataclass
from typing import Literal, Protocol

from voice_assistant.events import Action, Decision

__all__ = ["Action", "Decision", "Router", "RoutingRequest", "Said", "Situation"]

Situation = Literal["idle", "running", "question", "approval"]


@dataclass(frozen=True)
class Said:
    """An earlier utterance, as far as it was heard."""

    role: Literal["user", "assistant"]
    text: str
    cut: bool = False
    """Whether the assistant was stopped after `text`, with more to say."""


@dataclass(frozen=True)
class RoutingRequest:
    text: str
    state: Situation = "idle"
    history: tuple[Said, ...] = ()
    """The last utterances, oldest first."""
    task: str | None = None
    """What the active task was asked to do."""
    progress: str | None = None
    """The active task's last report."""
    question: str | None = None
    """What the user is being asked, in the states `question` and `approval`."""
    speaking: bool = False
    """Whether the assistant was speaking when the utterance began."""
    confirming_cancel: bool = False
    """Whether the assistant's last words asked if the task should be cancelled."""
    interrupted_task: str | None = None
    """What the last task was asked to do, if a shutdown or crash interrupted it."""
    parked: bool = False
    """Whether there is unheard speech that "go on" would resume."""
    language: str = "en"


class Router(Protocol):
    async def route(self, request: RoutingRequest) -> Decision:
        """Decide, or raise an exception that names the cause."""
