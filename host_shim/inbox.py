"""The messages that an agent has accepted and no turn has claimed."""

import anyio

from host_shim.api import InboxClaimed, InboxDiscarded, InboxQueued, Message, Session, TurnStart


class Inbox:
    """The messages that wait for a turn. A steer may also join the turn that is running.

    Changes are logged under one lock, so a message is claimed or discarded once.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._waiting: list[tuple[Message, bool]] = []
        self._lock = anyio.Lock()
        self._arrival = anyio.Event()

    @property
    def steers(self) -> list[Message]:
        return [message for message, steering in self._waiting if steering]

    async def wait_for_arrival(self) -> None:
        await self._arrival.wait()

    async def wait_until_filled(self) -> None:
        while not self._waiting:
            await self.wait_for_arrival()

    async def add(self, message: Message, *, steering: bool) -> None:
        with anyio.CancelScope(shield=True):
            async with self._lock:
                await self._session.append(InboxQueued(message))
                self._waiting.append((message, steering))
                self._arrival.set()
                self._arrival = anyio.Event()

    async def open_turn(self, turn: int) -> list[Message]:
        """Start a turn with the oldest message and every steer. An empty inbox starts none."""
        async with self._lock:
            messages = [m for i, (m, steering) in enumerate(self._waiting) if steering or i == 0]
            if messages:
                claims = (InboxClaimed(message.id, turn) for message in messages)
                await self._session.append(TurnStart(turn), *claims)
                self._remove(messages)
            return messages

    async def claim(self, messages: list[Message], turn: int) -> list[Message]:
        """Give the turn those of the messages that are still here."""
        with anyio.CancelScope(shield=True):
            async with self._lock:
                messages = [message for message, _ in self._waiting if message in messages]
                await self._session.append(*(InboxClaimed(m.id, turn) for m in messages))
                self._remove(messages)
        return messages

    async def discard(self) -> None:
        with anyio.CancelScope(shield=True):
            async with self._lock:
                # Dropped before the write: a full disk must not let cancelled work run.
                dropped, self._waiting = self._waiting, []
                await self._session.append(*(InboxDiscarded(m.id) for m, _ in dropped))

    def _remove(self, messages: list[Message]) -> None:
        self._waiting = [entry for entry in self._waiting if entry[0] not in messages]
