"""The `voice/*` events."""

from typing import Literal

from host_shim.api import Record

Action = Literal[
    "chat",
    "delegate",
    "update",
    "status",
    "cancel",
    "hush",
    "resume",
    "repeat",
    "approve",
    "deny",
    "clarify",
    "ignore",
]
ReportType = Literal["progress", "result", "warning", "error", "question"]


class Decision(Record, frozen=True):
    """What an utterance asks for, and who decided so."""

    action: Action
    source: str
    """`control`, `local` or `model`, or the name of a program's own router."""
    reason: str = ""
    instruction: str | None = None
    """For `delegate` and `update`: the request made self-contained. Else the user's words do."""
    reply: str | None = None
    """What to say: the answer for `chat`, the question for `clarify`."""
    confirm_cancel: bool = False
    """For `clarify`: the question is whether to cancel the task, so a plain yes will."""
    standing: bool = False
    """For `approve`: the user said "always". For `deny`: they took every "always" back."""
