"""What runs an agent's turns, and what the host hands it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, Literal, Protocol

from host_shim.api import AgentOptions, Archive, Clock, Payload, Session, Tool

if TYPE_CHECKING:
    from host_shim.turn import Turn


class TurnFailedError(Exception):
    """Ends the turn with a reason and a cause for the user. The driver stays in service.

    Any other exception ends the turn as an error too, and the next turn gets a new driver.
    """

    def __init__(
        self, cause: str, reason: Literal["error", "blocked", "max-tokens", "aborted"] = "error"
    ) -> None:
        super().__init__(cause)
        self.reason = reason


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
