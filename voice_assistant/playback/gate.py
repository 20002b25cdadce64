"""Holds an action until the user has heard the line that announces it."""

from functools import partial

from host_shim.api import ToolRefusedError
from voice_assistant.events import ActionGated, GateOutcome
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.floor import Listener, WaitingAction
from voice_assistant.log.records import Speech
from voice_assistant.playback import queue
from voice_assistant.util.deadline import deadline


class Gate:
    """Does the waiting and the logging. What waits, and what is refused, is the floor's to say."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._floor = conversation.floor

    async def hold(
        self, summary: str, *, task_id: str | None = None, line: Speech | None = None
    ) -> None:
        """Wait for `line`, or for all that the task has queued. Raises `ToolRefusedError`."""
        conversation = self._conversation
        if line is None:
            await conversation.write(_nothing)  # A line that was posted just now is queued by then.
        action = self._floor.action_arrived(task_id)
        try:
            awaited = [line] if line else self._lines(task_id)
            action.messages = [speech.id for speech in awaited]
            outcome = await self._wait(action, awaited, summary)
        finally:
            self._floor.action_left(action)

        async def log(commit: Commit) -> None:
            commit.add(ActionGated(outcome, summary, task_id))
            if outcome == "refused":
                # Never go on to announce what will not happen. Warnings and the like still hold.
                queue.drop(commit, *(s for s in awaited if s.type in (None, "progress")))

        await conversation.write(log)
        if outcome == "refused":
            raise ToolRefusedError(f"Not done. {action.refusal}")

    def _lines(self, task_id: str | None) -> list[Speech]:
        state = self._conversation.state
        speeches = (*state.queue.values(), *state.parked.values())
        return [s for s in speeches if s.task_id == task_id and s.lasting and self._pending(s)]

    async def _wait(
        self, action: WaitingAction, awaited: list[Speech], summary: str
    ) -> GateOutcome:
        conversation = self._conversation
        clock, allowance = conversation.clock, conversation.settings.gate_timeout
        while not action.refusal:
            if self._floor.in_doubt(action.task_id):
                await self._wait_for_answer(action, summary)
                continue
            if self._floor.unsettled:
                # The user may be saying no, so neither the clock nor the action moves.
                await conversation.next_change()
                continue
            patience = self._patience_with_player()
            if not any(map(self._pending, awaited)):
                return _how_it_went(awaited)
            if patience <= 0:
                return "no-listener"
            if allowance <= 0:
                return "timeout"
            began = clock.now()
            await conversation.next_change(min(allowance, patience))
            allowance -= clock.now() - began
        return "refused"

    async def _wait_for_answer(self, action: WaitingAction, summary: str) -> None:
        """The user was asked whether to cancel. Silence is no go-ahead."""
        conversation, floor = self._conversation, self._floor
        with deadline(conversation.clock, conversation.settings.approval_timeout):
            await conversation.until(lambda: action.refusal or not floor.in_doubt(action.task_id))
            return
        floor.refuse_waiting("The user may want the task cancelled.", action.task_id)
        say = partial(queue.say_phrase, conversation)
        conversation.post(lambda c: say(c, "approval_expired", "announcement", summary=summary))

    def _pending(self, speech: Speech) -> bool:
        if speech.utterance is None:
            return speech.cut_by == "barge-in"
        return speech.utterance not in self._floor.skipped

    def _patience_with_player(self) -> float:
        conversation = self._conversation
        if conversation.closed or self._floor.listener is not Listener.HEARING:
            return 0
        now = conversation.clock.now()
        return conversation.settings.playback_timeout - (now - (self._floor.silent_since or now))


async def _nothing(_: Commit) -> None:
    pass


def _how_it_went(awaited: list[Speech]) -> GateOutcome:
    if not awaited:
        return "unannounced"
    if all(speech.ended == "completed" for speech in awaited):
        return "heard"
    return "hushed" if any(speech.cut_by for speech in awaited) else "no-listener"
