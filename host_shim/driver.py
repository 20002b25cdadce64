"""What runs an agent's turns, and what the host hands it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from html import escape
from typing import TYPE_CHECKING, Any, Literal, Protocol

from host_shim.api import (
    AgentOffer,
    AgentOptions,
    Archive,
    Clock,
    File,
    HostError,
    Message,
    Payload,
    Session,
    Tool,
    TurnStart,
    talk_in,
)

if TYPE_CHECKING:
    from host_shim.turn import Turn


_CARRIED_CHARS = 20_000


class TurnFailedError(Exception):
    """Ends the turn with a reason and a cause for the user. The driver stays in service.

    Any other exception ends the turn as an error too, and the next turn gets a new driver.
    """

    def __init__(
        self, cause: str, reason: Literal["error", "blocked", "max-tokens", "aborted"] = "error"
    ) -> None:
        super().__init__(cause)
        self.reason = reason


def describe_failure(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


class DriverRecord(Payload, frozen=True):
    """A driver's own note: a model's history, or the id of an outside agent's session."""

    event_type = "driver/record"
    driver: str
    value: Any


class DriverContext:
    """One agent's surroundings."""

    def __init__(
        self,
        session: Session,
        options: AgentOptions,
        clock: Clock,
        tools: Mapping[str, Tool],
        archive: Archive | None = None,
    ) -> None:
        self.session = session
        self.options = options
        self.clock = clock
        self.archive = archive
        self.tools = tools
        """A live view of the agent's scoped tools, which come and go between turns."""

    @property
    def cwd(self) -> str:
        return self.options.cwd or self.options.workspace

    @property
    def offered(self) -> AgentOffer | None:
        offers = (e.data for e in reversed(self.session.events) if isinstance(e.data, AgentOffer))
        return next(offers, None)

    async def offer(self, offer: AgentOffer) -> None:
        """Log what the agent offers, if that has changed. Every driver does so as it starts."""
        if offer != self.offered:
            await self.session.append(offer)

    async def unpack(self, message: Message) -> tuple[str, list[tuple[File, bytes]]]:
        """The message's text with its text files in it, and its other files."""
        texts, others = [message.text], []
        for file in message.files:
            if self.archive is None:
                raise HostError("This host keeps no files.")
            data = await self.archive.fetch(self.session.id, file.digest)
            if file.media_type.startswith("text/"):
                content = escape(data.decode("utf-8-sig", "replace"), quote=False)
                texts.append(f'<attachment name="{escape(file.name)}">\n{content}\n</attachment>')
            else:
                others.append((file, data))
        return "\n\n".join(texts), others

    def earlier_talk(self) -> str:
        """The end of the turns before the running one, for an agent that does not have them."""
        events = self.session.events
        starts = [event.seq for event in events if isinstance(event.data, TurnStart)]
        if len(starts) < 2:
            return ""
        claimed = {getattr(event.data, "message_id", None) for event in events[starts[-1] :]}
        earlier = [
            event
            for event in events[: starts[-1]]
            if not (hasattr(event.data, "message") and event.data.message.id in claimed)
        ]
        talk = escape(talk_in(earlier)[-_CARRIED_CHARS:], quote=False)
        return f"<earlier_conversation>\n{talk}\n</earlier_conversation>\n\n"

    async def remember(self, value: object) -> None:
        """Store a JSON value in the session's log."""
        await self.session.append(DriverRecord(self.options.preset, value))

    def remembered(self) -> Sequence[Any]:
        """All that this preset has stored in the session, oldest first."""
        return [
            event.data.value
            for event in self.session.events
            if isinstance(event.data, DriverRecord) and event.data.driver == self.options.preset
        ]


class Driver(Protocol):
    async def run_turn(self, turn: "Turn") -> None:
        """Run the turn to its end. Returning completes it.

        A cancel arrives as an anyio cancellation. Clean up under a shield that has a deadline.
        """


DriverFactory = Callable[[DriverContext], AbstractAsyncContextManager[Driver]]
"""Entered for the agent's first turn and left when the agent stops, in the task that runs turns."""
