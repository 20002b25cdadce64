"""A record of what can be observed of a conversation from outside the plugin.

Its sources are the speaker, the user, the agents and the stored log. Things are dated by `moment`:
an action and all that follows from it at once share one.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from voice_assistant import Notice, Playback, Sentence

ENDINGS = ("completed", "failed", "cancelled", "interrupted")
QUESTIONS = {
    "permission": r"May I (.+)\?",
    "review": r"Shall I send that\?()",
    "cancel": r"Should I cancel (?:the task|this task: (.+))\?",
    "which to cancel": r"Which task should I cancel: (.+)\?",
    "which task": r"Which task is that for: (.+)\?",
    "agent": r"(Shall I keep table \d+\?)",
}


@dataclass(frozen=True)
class Question:
    kind: str
    subject: str | None


@dataclass(eq=False)
class Message:
    """Something that the assistant has to say."""

    id: str
    kind: str
    task: str | None
    about: str | None
    logged: int
    type: str | None = None
    sentences: list = field(default_factory=list)
    heard: list = field(default_factory=list)
    """The moment and the index of each sentence that was played to its end."""

    @property
    def text(self):
        return " ".join(self.sentences)

    @property
    def heard_whole(self):
        """The moment by which every sentence had been played, if there is one."""
        first = {index: moment for moment, index in reversed(self.heard)}
        return max(first.values()) if len(first) == len(self.sentences) else None

    def questions(self, text=None):
        found = [
            (match.start(), Question(kind, self.about if kind == "review" else match[1]))
            for kind, pattern in QUESTIONS.items()
            for match in re.finditer(pattern, text or self.text)
        ]
        return [question for _, question in sorted(found, key=lambda each: each[0])]


@dataclass(eq=False)
class Turn:
    """What the user said or pressed, and how things stood when they began."""

    via: str
    began: int
    over: Message | None
    """The message that was sounding."""
    asked_last: list
    """By the speaker, or for typed words on the screen."""
    heard_to_its_end: list
    open_questions: list
    held: dict | None
    idle: bool
    """Whether no task was under way."""
    intent: str | None = None
    text: str = ""
    task: str | None = None
    """The task that the words name."""
    ended: int | None = None
    cut_off: int | None = None

    def answers(self, question):
        return question in self.asked_last and question in self.open_questions

    def approves(self, question):
        audible = self.via in ("typed", "button") or question in self.heard_to_its_end
        return self.intent == "yes" and question in self.asked_last and audible


@dataclass(eq=False)
class Task:
    id: str
    input: str
    title: str
    status: str = "queued"
    cancelled: int | None = None
    ended: int | None = None
    question: Question | None = None

    @property
    def going(self):
        return self.cancelled is None and self.ended is None


@dataclass(eq=False)
class Call:
    """An agent's request for a permission, or its call of a tool that acts."""

    task: str
    summary: str
    made: int
    made_at: float
    line: Message | None = None
    settled: int | None = None
    settled_at: float | None = None
    ran: bool = False


@dataclass(frozen=True)
class Delivery:
    task: str
    text: str
    moment: int


def task_of(message):
    return re.search("<delegation_id>(.+)</delegation_id>", message.text)[1]


class Witness:
    def __init__(self, rig):
        self.rig = rig
        self.moment = 0
        self.speaker = None
        self.turns, self.tools, self.permissions, self.deliveries = [], [], [], []
        self.tasks, self.messages = {}, {}
        self.events = defaultdict(list)
        """The stored events by type, each with its `moment`."""
        self.held = None
        self.away = set()
        """The moments at which a listener left, or there was none."""
        self.stalled = set()
        """The moments by which the speaker had owed a sentence for 30 s."""
        self._utterances, self._read = {}, 0
        self._sounded, self._heard = [], []
        self._owing_since, self._frames = None, 0

    @property
    def sounding(self):
        frames = self.speaker.unplayed if self.speaker else []
        return self._utterances[frames[0].utterance] if frames else None

    def connect(self, speaker):
        self.speaker, self._heard, self._owing_since = speaker, [], None
        self._frames = 0
        self.away.add(self.moment)

    def hear(self, frame):
        message = self._utterances[frame.utterance]
        message.heard.append((self.moment, frame.sentence))
        self._heard = message.questions(frame.text)
        self._owing_since = None

    def begin_turn(self, via):
        asked = self._last_on_screen() if via == "typed" else self._sounded
        heard = [] if self.sounding else self._heard
        idle = not any(task.going for task in self.tasks.values())
        turn = Turn(
            via, self.moment, self.sounding, asked, heard, self.open_questions(), self.held, idle
        )
        self.turns.append(turn)
        return turn

    def _last_on_screen(self):
        """The last question that is still open, and any later ones that may be."""
        certain = self.open_questions()
        if self.held:
            certain.append(Question("review", self.held["utteranceId"]))
        found = []
        shown = [(m.logged, question) for m in self.messages.values() for question in m.questions()]
        for moment, question in reversed(shown):
            untouched = not self.finished(since=moment + 1)
            ours = question.kind in ("cancel", "which to cancel", "which task")
            found.append(question)
            if question in certain or (ours and untouched and moment > max(self.away)):
                break
        return found

    def open_questions(self):
        """Those of the agents. Whether the plugin's own are still open is up to the plugin."""
        asked = [Question("permission", c.summary) for c in self.permissions if c.settled is None]
        return asked + [task.question for task in self.tasks.values() if task.question]

    def said_at(self, moment):
        return [message for message in self.messages.values() if message.logged == moment]

    def finished(self, *intents, since=0, until=None):
        """The turns that were said to their end between those moments."""
        until = self.moment if until is None else until
        done = [t for t in self.turns if t.ended is not None and since <= t.ended <= until]
        return [turn for turn in done if not intents or turn.intent in intents]

    def hushed(self, since, until=None):
        """Whether the user silenced the voice. With no task to refuse, a no over it does that."""
        turns = self.finished(since=since, until=until)
        return any(
            t.intent in ("hush", "stop") or (t.intent == "no" and t.over and t.idle) for t in turns
        )

    async def look(self):
        """Take in all that has happened, and go on to the next moment."""
        events = await self.rig.log()
        for event in events[self._read :]:
            self._take(event["event"].removeprefix("voice/"), event)
        self._read = len(events)
        for message in self.rig.received[len(self.deliveries) :]:
            self.deliveries.append(Delivery(task_of(message), message.plain, self.moment))
        self._listen()
        self.moment += 1

    def _listen(self):
        now = self.rig.clock.now()
        frames = self.speaker.frames if self.speaker else []
        # While time passed, messages may have begun to sound and been given up.
        for before, frame in pairwise(
            f for f in frames[self._frames :] if not isinstance(f, Notice)
        ):
            if before == Playback("flush") and isinstance(frame, Sentence):
                self._sounded = self._utterances[frame.utterance].questions() or self._sounded
        self._frames = len(frames)
        if self.speaker is None:
            self.away.add(self.moment)
        elif self.sounding:
            self._sounded = self.sounding.questions() or self._sounded
            self._owing_since = self._owing_since or now
        if self._owing_since and now - self._owing_since >= 30:
            self.stalled |= {self.moment, self.moment + 1}

    def _take(self, kind, event):
        self.events[kind].append(event | {"moment": self.moment})
        key = event.get("utteranceId")
        if kind == "utterance-start" and event.get("kind"):
            new = Message(key, event["kind"], event.get("taskId"), event.get("about"), self.moment)
            self._utterances[key] = self.messages.setdefault(event.get("resumes") or key, new)
            reports = [e for e in self.events["task-observation"] if e.get("utteranceId") == key]
            new.type = reports[0].get("type") if reports else None
        elif kind == "utterance-text":
            self.messages[key].sentences += event["sentences"]
        elif kind in ("request-held", "request-settled"):
            self.held = event if kind == "request-held" else None
        elif kind == "task-delegated":
            self.tasks[event["taskId"]] = Task(event["taskId"], event["input"], event["title"])
        elif kind == "task-observation":
            self._observe(self.tasks[event["taskId"]], event)

    def _observe(self, task, event):
        task.status = event["status"]
        if task.status in ("cancelling", "cancelled") and task.cancelled is None:
            task.cancelled = self.moment
        if task.status in ENDINGS:
            task.ended = self.moment
        if event.get("type") == "question":
            task.question = Question("agent", event["detail"])
        elif task.status != "waiting-user":
            task.question = None
