"""What a log is made of, and how one is listed. A plugin imports these from `host_shim.api`."""

from typing import Any, ClassVar

import msgspec


class Record(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """An immutable value that is stored as JSON with camelCase keys."""


class Payload(Record, frozen=True):
    """The `data` of an event. Subclasses name their event type, and are its schema."""

    event_type: ClassVar[str]
    ignorable: ClassVar[bool] = False
    """Whether a host without this type may skip the event instead of refusing the session."""

    def searchable(self) -> str:
        """The words by which a search finds this event. A session's first are its title."""
        return ""


class Event(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One committed entry of a log. `data` is a `Payload`, or raw JSON for an unknown type."""

    type: str
    seq: int
    time: int
    """Milliseconds since the epoch."""
    data: Any
    ignorable: bool = False


class SessionInfo(Record, frozen=True, omit_defaults=False):
    """A session as a list shows it, without its events."""

    id: str
    workspace: str
    parent: str | None
    """The session that this one works for."""
    created: int
    updated: int
    """When something was last said in it."""
    events: int
    title: str = ""
    starred: bool = False


class Match(Record, frozen=True):
    """A session's best event for a search."""

    session: SessionInfo
    seq: int
    excerpt: str
