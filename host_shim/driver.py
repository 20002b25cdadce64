"""What a driver must do. A driver runs an agent's turns."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Literal, Protocol, runtime_checkable

from host_shim.context import DriverContext as DriverContext
from host_shim.context import DriverRecord as DriverRecord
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


def describe_failure(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


class Driver(Protocol):
    """Runs one agent's turns, one at a time. A `DriverFactory` starts and stops it."""

    async def run_turn(self, turn: Turn) -> None:
        """Run the turn to its end. Returning completes it.

        A cancel arrives as an anyio cancellation. Clean up under a shield that has a deadline.
        """


@runtime_checkable
class Preparable(Protocol):
    """A driver that outlives its program, which a cancel or a crash may have ended."""

    def prepare(self) -> None:
        """Start the program again if need be, without waiting. No turn is running."""


DriverFactory = Callable[[DriverContext], AbstractAsyncContextManager[Driver]]
"""Entered for the agent's first turn and left when the agent stops, in the task that runs turns."""
