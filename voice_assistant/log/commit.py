"""The unit of writing: a job fills a commit, and the writer stores it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from host_shim.api import Payload
from voice_assistant.events import UtteranceEnd

_T = TypeVar("_T")


@dataclass
class Commit:
    """Events that are stored together or not at all, and what may happen only once they are."""

    events: list[Payload] = field(default_factory=list)
    effects: list[Callable[[], Awaitable[object] | None]] = field(default_factory=list)
    cleanups: list[Callable[[], Awaitable[object]]] = field(default_factory=list)
    """Run last, whether or not it was stored."""
    ended: set[str] = field(default_factory=set)
    """The utterances that it ends. The state does not show that yet."""
    handled: set[str] = field(default_factory=set)
    """The messages that it resumes or drops. The first such choice for a message stands."""

    def add(self, *events: Payload) -> None:
        self.events += events
        self.ended.update(e.utterance_id for e in events if isinstance(e, UtteranceEnd))

    def then(self, effect: Callable[[], Awaitable[object] | None]) -> None:
        """Do this once the events are stored, and not at all if they are not."""
        self.effects.append(effect)


Job = Callable[[Commit], Awaitable[_T]]
"""Reads the state and fills a commit. It changes nothing itself, so it can be run again."""
