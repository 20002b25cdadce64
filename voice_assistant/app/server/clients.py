"""Who is connected, and how many may be."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import anyio

from voice_assistant.errors import VoiceAssistantError

_FILES_PER_CLIENT = 4  # Its socket, its sessions' locks, and an HTTP request.
_SPARE_FILES = 256


class FullError(VoiceAssistantError):
    """The service has as many clients as it may."""


@dataclass(eq=False)
class Seat:
    session_id: str
    dismissed: anyio.Event = field(default_factory=anyio.Event)
    vacated: anyio.Event = field(default_factory=anyio.Event)


class Clients:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.closing = anyio.Event()
        """Set when the service begins to stop, so that no waiting request holds it up."""
        self._seats: set[Seat] = set()

    def __len__(self) -> int:
        return len(self._seats)

    @contextmanager
    def seat(self, session_id: str) -> Iterator[Seat]:
        if len(self._seats) >= self.capacity:
            raise FullError(f"The service is full: it takes {self.capacity} connections.")
        self._seats.add(seat := Seat(session_id))
        try:
            yield seat
        finally:
            self._seats.remove(seat)
            seat.vacated.set()

    async def dismiss(self, session_id: str) -> None:
        """Returns when the session's clients have let go of it."""
        seats = [seat for seat in self._seats if seat.session_id == session_id]
        for seat in seats:
            seat.dismissed.set()
        for seat in seats:
            await seat.vacated.wait()


def make_room_for(capacity: int) -> None:
    """Raise the limit on open files, which starts at 256 on macOS and 1,024 on Linux."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = capacity * _FILES_PER_CLIENT + _SPARE_FILES
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft != resource.RLIM_INFINITY and soft < allowed:
            with suppress(ValueError, OSError):  # macOS has a ceiling that it does not tell.
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
