"""What a scripted model does in one reply, in words that fit every agent."""

import itertools
import threading
from dataclasses import dataclass, field

_ids = itertools.count(1)


@dataclass(kw_only=True)
class Step:
    # Send nothing until this is set. The end of the test ends every hold.
    hold: threading.Event | None = None
    id: str = field(default_factory=lambda: f"call_{next(_ids)}")


@dataclass
class Say(Step):
    """Text, which ends the turn. A plain string does the same."""

    text: str


@dataclass
class Use(Step):
    """Call one of the host's scoped tools."""

    tool: str
    arguments: dict


@dataclass
class Own(Step):
    """Call one of the agent's own tools, by the name that this agent has for it."""

    tool: str
    arguments: dict | str


@dataclass
class Run(Step):
    """Run a shell command. `escalate` is Codex's request to leave its sandbox."""

    command: str
    escalate: bool = False


@dataclass
class Write(Step):
    """Create a file, at an absolute path. The text ends with a line break."""

    path: object
    text: str


@dataclass
class Fail(Step):
    """An HTTP error. No client retries 400."""

    message: str
    status: int = 400


def report(kind, detail, tool="send_voice_message", **more):
    return Use(tool, {"type": kind, "detail": detail}, **more)
