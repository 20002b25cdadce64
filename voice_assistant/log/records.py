"""What the state keeps of each message and each task."""

from dataclasses import dataclass, field

from voice_assistant import events as ev

TASK_TRANSITIONS: dict[ev.Status, tuple[ev.Status, ...]] = {
    "queued": ("running", "cancelling", "cancelled", "failed", "interrupted"),
    "running": ("waiting-user", "cancelling", "completed", "cancelled", "failed", "interrupted"),
    "waiting-user": ("running", "cancelling", "cancelled", "failed"),
    # The turn may finish in its own way before the cancel reaches it.
    "cancelling": ("cancelled", "completed", "failed", "interrupted"),
    "completed": (),
    "failed": (),
    "cancelled": (),
    "interrupted": (),
}
"""Where a task can go from each status. One that has not ended can also stay where it is."""


def is_ending(status: ev.Status) -> bool:
    return not TASK_TRANSITIONS[status]


@dataclass(slots=True)
class Speech:
    """One message of the assistant. It takes a further utterance each time it is resumed."""

    id: str
    order: int
    kind: ev.SpeechKind
    task_id: str | None = None
    about: str | None = None
    """For a question of ours: its id."""
    report: ev.TaskObservation | None = None
    sentences: list[str] = field(default_factory=list)
    heading: int = 0
    """How many of its first sentences only name its task."""
    brief: bool = False
    """Whether it says only part of its report."""
    reads: str | None = None
    """For a reading that the user asked for: the report that it is from."""
    section: int | None = None
    readings: tuple["Speech", ...] = ()
    """For a report: those that were asked for."""
    whole: bool = False
    """Whether its last sentence has been written."""
    utterance: str | None = None
    """The utterance that is open for it."""
    first: int = 0
    """The sentence at which that utterance began."""
    heard: int = 0
    heard_at: int = 0
    ended: ev.UtteranceState | None = None
    cut_by: ev.CutReason | None = None
    cut_at: int = 0

    @property
    def lasting(self) -> bool:
        """Whether it is still worth saying later, unlike the small talk of the moment."""
        return self.kind in ("report", "announcement", "output")

    @property
    def body(self) -> list[str]:
        return self.sentences[self.heading :]

    @property
    def bookmark(self) -> int | None:
        """For a report: the section that was read last."""
        sections = (each.section for each in reversed(self.readings))
        return next((section for section in sections if section is not None), None)

    @property
    def heard_in_any_form(self) -> frozenset[str]:
        return frozenset(s for each in (self, *self.readings) for s in each.sentences[: each.heard])

    @property
    def type(self) -> ev.ReportType | None:
        return self.report.type if self.report else None


@dataclass(slots=True)
class Task:
    """One piece of work that was handed to an agent."""

    id: str
    session_id: str
    input: str
    started: int
    title: str = ""
    follows: str | None = None
    """The task after which its agent woke by itself, if nobody asked for this one."""
    among_others: bool = False
    """Whether it has run beside another task, so that its messages must say whose they are."""
    status: ev.Status = "queued"
    updates: list[str] = field(default_factory=list)
    latest: Speech | None = None
    """Its last report or announcement."""
    question: Speech | None = None
    """The question that it waits to have answered."""
    progress: Speech | None = None
    """Its last progress report."""
    heard_progress: str = ""
