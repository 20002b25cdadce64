"""Who is connected, and how many may be."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio

from voice_assistant.errors import VoiceAssistantError


class FullError(VoiceAssistantError):
    """The service has as many clients as it may."""


@dataclass(eq=False)
class Client:
    """One open WebSocket, and the conversation that it is in."""

    session_id: str
    told_to_leave: anyio.Event = field(default_factory=anyio.Event)
    left: anyio.Event = field(default_factory=anyio.Event)


class Clients:
    """The open WebSockets: admits them up to a capacity, and disconnects those of a session."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.closing = anyio.Event()
        """Set when the service begins to stop, so that no waiting request holds it up."""
        self._connected: set[Client] = set()

    def __len__(self) -> int:
        return len(self._connected)

    @contextmanager
    def admit(self, session_id: str) -> Iterator[Client]:
        if len(self._connected) >= self.capacity:
            raise FullError(f"The service is full: it takes {self.capacity} connections.")
        self._connected.add(client := Client(session_id))
        try:
            yield client
        finally:
            self._connected.remove(client)
            client.left.set()

    async def disconnect(self, session_id: str) -> None:
        """Returns when the session's clients have left it."""
        clients = [client for client in self._connected if client.session_id == session_id]
        for client in clients:
            client.told_to_leave.set()
        for client in clients:
            await client.left.wait()
