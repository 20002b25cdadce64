"""An agent that does what a test has written down."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol, Self

import anyio

from host_shim.api import Message
from voice_assistant.events import ReportType


@dataclass(frozen=True)
class Report:
    """Call `send_voice_message`."""

    type: ReportType
    detail: str


@dataclass(frozen=True)
class Fail:
    """End the turn with an error."""

    cause: str


Step = str | Report | Fail | anyio.Event


class ScriptedTurn(Protocol):
    """The little that a script needs of a turn, so that any host can run one."""

    @property
    def messages(self) -> Sequence[Message]: ...

    async def claim_steers(self) -> Sequence[Message]: ...

    async def say(self, text: str) -> None: ...

    async def call_tool(self, name: str, arguments: Mapping[str, Any]) -> str: ...


class ScriptedAgent:
    """Give it to `open_host` as a driver, or have your own host call `run_turn`."""

    def __init__(self) -> None:
        self.received: list[Message] = []
        self._turns: deque[Sequence[Step]] = deque()

    def queue(self, *steps: Step) -> None:
        """Script the next turn. Text is said. At an event it waits, then takes any steers."""
        self._turns.append(steps)

    def __call__(self, _context: object) -> AbstractAsyncContextManager[Self]:
        return nullcontext(self)

    async def run_turn(self, turn: ScriptedTurn) -> None:
        self.received += turn.messages
        for step in self._turns.popleft() if self._turns else [Fail("No turn was scripted.")]:
            match step:
                case Report(kind, detail):
                    await turn.call_tool("send_voice_message", {"type": kind, "detail": detail})
                case Fail(cause):
                    raise RuntimeError(cause)
                case str():
                    await turn.say(step)
                case _:
                    await step.wait()
                    self.received += await turn.claim_steers()
