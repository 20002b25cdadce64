"""What the user says in one go, and what was going on when they began."""

from dataclasses import dataclass

from voice_assistant.conversation import Conversation, new_id
from voice_assistant.events import Via
from voice_assistant.routing import RoutingRequest, Said, Situation
from voice_assistant.settings import Review
from voice_assistant.state import HISTORY_LENGTH, Speech, State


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
    text: str = ""
    via: Via = "typed"
    review: Review = "off"
    last_speech: float = 0.0

    @classmethod
    def begin(cls, conversation: Conversation) -> "UserTurn":
        """Note the moment, and hold the assistant's speech until `end`."""
        state, player = conversation.state, conversation.player
        asked, said = state.open_question, state.last_said
        speaking = bool(player and player.playing)
        aloud = bool(said and said.about == asked and said.ended == "completed")
        words = player.audible_words() if player else ""
        turn = cls(new_id("hear"), speaking, words, asked, aloud and not speaking)
        conversation.unrouted.add(turn)
        conversation.changed()
        return turn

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
        report = task.latest.report if task and task.latest else None
        history = [end for end in state.history if end.utterance_id != self.id][-HISTORY_LENGTH:]
        return RoutingRequest(
            text,
            situation,
            tuple(Said(end.role, end.text, end.state == "interrupted") for end in history),
            task=task.input if task else None,
            progress=report.detail if report else None,
            question=" ".join(question.sentences) if question else None,
            speaking=self.speaking,
            confirming_cancel=state.confirming_cancel in state.active,
            interrupted_task=last.input if last and last.status == "interrupted" else None,
            parked=bool(state.parked or (player and player.skipped)),
            language=conversation.settings.language,
        )


def _situation(state: State, *, review_aside: bool) -> tuple[Situation, Speech | None]:
    if state.open_question and (state.approval or not review_aside):
        return "approval", state.prompts.get(state.open_question)
    if task := state.focus:
        return ("question" if task.question else "running"), task.question
    return "idle", None
