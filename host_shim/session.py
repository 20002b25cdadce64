"""A session's log in memory, and the registry that types its events."""

from collections.abc import Callable, Iterable, Sequence

import anyio
import msgspec

from host_shim.api import (
    AgentOffer,
    AgentOptions,
    AssistantMessage,
    Clock,
    Event,
    HostError,
    InboxClaimed,
    InboxDiscarded,
    InboxQueued,
    Payload,
    SessionForked,
    SessionLabelled,
    StoreError,
    Thought,
    ToolFinished,
    ToolStarted,
    TurnEnd,
    TurnStart,
    TurnUsage,
    Undo,
)
from host_shim.driver import DriverRecord
from host_shim.stores import Row, Store

_HOST_TYPES: tuple[type[Payload], ...] = (
    AgentOffer,
    AssistantMessage,
    DriverRecord,
    InboxClaimed,
    InboxDiscarded,
    InboxQueued,
    SessionForked,
    SessionLabelled,
    Thought,
    ToolFinished,
    ToolStarted,
    TurnEnd,
    TurnStart,
    TurnUsage,
)


class EventTypes:
    def __init__(self, plugin_types: Iterable[type[Payload]] = ()) -> None:
        self._decoders = {
            kind.event_type: msgspec.json.Decoder(kind) for kind in (*_HOST_TYPES, *plugin_types)
        }

    def encode(self, payload: Payload, seq: int, time: int) -> Row:
        if payload.event_type not in self._decoders:
            raise HostError(f"No plugin has registered the event type {payload.event_type}.")
        try:
            data = msgspec.json.encode(payload).decode()
        except UnicodeEncodeError as error:
            raise HostError(f"The text is not valid Unicode: {error.reason}.") from error
        return payload.event_type, seq, time, data, payload.ignorable

    def decode(self, session_id: str, rows: Iterable[Row]) -> list[Event]:
        events = []
        for kind, seq, time, data, ignorable in rows:
            decoder = self._decoders.get(kind)
            if decoder is None and not ignorable:
                raise HostError(
                    f"Session {session_id} has events of the type {kind}, "
                    "and no installed plugin provides it."
                )
            try:
                payload = decoder.decode(data) if decoder else msgspec.Raw(data)
            except msgspec.DecodeError as error:
                raise StoreError(f"Event {seq} of {session_id} is damaged: {error}.") from error
            events.append(Event(kind, seq, time, payload, bool(ignorable)))
        return events


class LogSession:
    """Implements `host_shim.api.Session` on a store in which the session is claimed."""

    def __init__(
        self,
        session_id: str,
        options: AgentOptions,
        events: list[Event],
        store: Store,
        types: EventTypes,
        clock: Clock,
    ) -> None:
        self.id = session_id
        self.options = options
        self._events = events
        self._store = store
        self._types = types
        self._clock = clock
        self._listeners: list[Callable[[Event], None]] = []
        self._lock = anyio.Lock()

    @property
    def events(self) -> Sequence[Event]:
        return self._events

    async def append(self, *payloads: Payload) -> None:
        if not payloads:
            return
        # A cancel between the commit and the listeners would set memory apart from the disk.
        with anyio.CancelScope(shield=True):
            async with self._lock:
                time = round(self._clock.now() * 1000)
                numbered = list(enumerate(payloads, len(self._events)))
                rows = [self._types.encode(payload, seq, time) for seq, payload in numbered]
                await self._store.append(self.id, rows)
                for seq, payload in numbered:
                    event = Event(payload.event_type, seq, time, payload, payload.ignorable)
                    self._events.append(event)
                    for listener in tuple(self._listeners):
                        listener(event)

    def subscribe(self, listener: Callable[[Event], None]) -> Undo:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    async def close_loose_ends(self) -> None:
        """End a turn that its host left open, and drop the messages that no turn claimed."""
        open_turn: int | None = None
        unclaimed: dict[str, None] = {}
        for event in self._events:
            match event.type:
                case InboxQueued.event_type:
                    unclaimed[event.data.message.id] = None
                case InboxClaimed.event_type | InboxDiscarded.event_type:
                    unclaimed.pop(event.data.message_id, None)
                case TurnStart.event_type:
                    open_turn = event.data.turn
                case TurnEnd.event_type:
                    open_turn = None
        ends = [] if open_turn is None else [TurnEnd(open_turn, "interrupted")]
        await self.append(*map(InboxDiscarded, unclaimed), *ends)
