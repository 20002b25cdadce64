"""Deciding what an utterance asks for. Routing has no effects."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from host_shim.api import Usage
from voice_assistant.events import Action, Decision

__all__ = [
    "Action",
    "Decision",
    "KnownTask",
    "LookUp",
    "Places",
    "Router",
    "RoutingRequest",
    "Said",
    "Situation",
    "Thread",
]

Situation = Literal["idle", "running", "question", "approval"]


@dataclass(frozen=True)
class Said:
    """An earlier utterance, as far as it was heard."""

    role: Literal["user", "assistant"]
    text: str
    cut: bool = False
    """Whether the assistant was stopped after `text`, with more to say."""


@dataclass(frozen=True)
class KnownTask:
    """A task that the user may be talking about."""

    id: str
    title: str
    request: str
    session: str = ""
    workspace: str = ""
    active: bool = True
    progress: str | None = None
    asking: bool = False
    """Whether the question that was last put to the user is about this task."""
    spoke_last: bool = False
    interrupted: bool = False
    """Whether the utterance cut off one of its messages."""


@dataclass(frozen=True)
class Thread:
    """An agent's conversation, which new work can take up with all its history."""

    session: str
    title: str
    workspace: str
    age: float
    """Seconds since it was last asked or heard."""
    excerpt: str = ""
    spoke_last: bool = False
    interrupted: bool = False


@dataclass(frozen=True)
class Places:
    """Where work can go."""

    home: str
    projects: Mapping[str, str]
    """Each project's folder, by name."""
    recent: tuple[Thread, ...] = ()
    """Latest first."""
    found: tuple[Thread, ...] | None = None
    """What the search gave, best first. None until one is made."""
    endings: Mapping[str, str] = field(default_factory=dict)
    """The last words in each session that was read."""

    @property
    def threads(self) -> dict[str, Thread]:
        return {thread.session: thread for thread in (*(self.found or ()), *self.recent)}


@dataclass(frozen=True)
class LookUp:
    """What a router wants to know before it decides. It may search once, and read once."""

    search: str | None = None
    read: tuple[str, ...] = ()
    """Two of the sessions that it was offered."""
    usage: Usage | None = None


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
    tasks: tuple[KnownTask, ...] = ()
    """The active tasks, oldest first, then the last few that ended."""
    parallel: bool = False
    """Whether tasks may run side by side."""
    options: tuple[Decision, ...] = ()
    """What the assistant's last words asked the user to choose from."""
    places: Places | None = None
    """Set where there are project roots."""
    invited: bool = False
    """Whether the open question is one that a reply or a result asked in passing."""
    addressed: bool = True
    """Whether it is surely meant for the assistant. Hands-free speech out of the blue is not."""

    @property
    def active_tasks(self) -> list[KnownTask]:
        return [task for task in self.tasks if task.active]


class Router(Protocol):
    async def route(self, request: RoutingRequest) -> Decision | LookUp:
        """Decide, or raise with the cause. After a `LookUp` it is asked again, with the answer."""
