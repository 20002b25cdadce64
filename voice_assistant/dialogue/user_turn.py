"""What the user says in one go, and what was going on when they began."""

from dataclasses import dataclass
from itertools import islice

from voice_assistant.events import Via
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.state import HISTORY_LENGTH, Speech, State
from voice_assistant.routing import KnownTask, RoutingRequest, Said, Situation
from voice_assistant.settings import Review
from voice_assistant.util.ids import new_id

_ENDED_TASKS = 3


@dataclass(eq=False)
class UserTurn:
    id: str
    speaking: bool
    """Whether the assistant was speaking."""
    audible_words: str
    asked: str | None
    """The approval or review that was on screen."""
    asked_aloud: bool
    """Whether that question had been heard to its end, with nothing said since."""
    unasked: Speech | None
    """An agent's question that was still waiting to be spoken."""
    text: str = ""
    via: Via = "typed"
    review: Review = "off"
    last_speech: float = 0.0
    transcribed: float = 0.0
    audio: bytes = b""

    @classmethod
    def begin(cls, conversation: Conversation) -> "UserTurn":
        """Note the moment, and hold the assistant's speech until `end`."""
        state, player = conversation.state, conversation.player
        asked, said = state.open_question, state.last_said
        speaking = bool(player and player.playing)
        aloud = bool(said and said.about == asked and said.ended == "completed")
        words = player.audible_words() if player else ""
        question = state.focus.question if state.focus else None
        queued = question and question.id in state.queue and not question.heard
        waiting = queued and player and player.audible and player.playing is not question
        unasked = question if waiting else None
        turn = cls(new_id("hear"), speaking, words, asked, aloud and not speaking, unasked)
        conversation.unrouted.add(turn)
        conversation.changed()
        return turn

    def finish(self, conversation: Conversation, text: str, via: Via, silence: float = 0) -> None:
        """The words have come, `silence` seconds after the last of them."""
        self.text, self.via, self.transcribed = text, via, conversation.clock.now()
        self.last_speech = self.transcribed - silence

    def end(self, conversation: Conversation) -> None:
        conversation.unrouted.discard(self)
        if conversation.player and not conversation.unrouted:
            conversation.player.play_on()
        conversation.changed()

    def consents_to(self, question: str) -> bool:
        """Whether a yes in this turn can only have meant that question."""
        return self.asked == question and (self.via == "typed" or self.asked_aloud)

    def routing_request(
        self, conversation: Conversation, text: str, *, review_aside: bool = False
    ) -> RoutingRequest:
        state, player = conversation.state, conversation.player
        task, last = state.focus, state.last_task
        situation, question = _situation(state, review_aside=review_aside)
        if question and question is self.unasked and self.via != "typed":
            situation, question = "running", None  # A "yeah" to something else is no answer.
        report = task.latest.report if task and task.latest else None
        history = [end for end in state.history if end.utterance_id != self.id][-HISTORY_LENGTH:]
        return RoutingRequest(
            text,
            situation,
            tuple(Said(end.role, end.text, end.state == "interrupted") for end in history),
            task=task.input if task else None,
            progress=report.detail if report else None,
            question=" ".join(question.body) if question else None,
            speaking=self.speaking,
            confirming_cancel=state.confirming_cancel in state.active,
            interrupted_task=last.input if last and last.status == "interrupted" else None,
            parked=bool(state.parked or (player and player.skipped)),
            language=conversation.settings.language,
            tasks=_known_tasks(state),
            parallel=conversation.settings.parallel,
            options=state.choosing,
        )


def _known_tasks(state: State) -> tuple[KnownTask, ...]:
    ended = (task for task in reversed(state.tasks.values()) if task.id not in state.active)
    going = (task for task in state.active.values() if task.status != "cancelling")
    questioner = state.focus.id if state.focus and state.focus.question else None
    asking = state.confirming_cancel or (state.approval.task_id if state.approval else questioner)
    cut = {speech.task_id for speech in state.parked.values() if speech.cut_by == "barge-in"}
    return tuple(
        KnownTask(
            task.id,
            task.title,
            task.input,
            task.session_id,
            state.bindings[task.session_id].options.workspace,
            active=task.id in state.active,
            progress=task.latest.report.detail if task.latest and task.latest.report else None,
            asking=task.id == asking,
            spoke_last=task is state.last_speaker,
            interrupted=task.id in cut,
        )
        for task in (*going, *islice(ended, _ENDED_TASKS))
    )


def _situation(state: State, *, review_aside: bool) -> tuple[Situation, Speech | None]:
    if state.open_question and (state.approval or not review_aside):
        return "approval", state.prompts.get(state.open_question)
    if task := state.focus:
        return ("question" if task.question else "running"), task.question
    return "idle", None
