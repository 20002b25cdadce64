"""Holds an action until the user has heard the line that announces it."""

from dataclasses import dataclass
from functools import partial

from host_shim.api import ToolRefusedError
from voice_assistant.events import ActionGated, GateOutcome
from voice_assistant.log.conversation import Commit, Conversation
from voice_assistant.log.state import Speech
from voice_assistant.playback import queue


@dataclass(eq=False)
class _Action:
    task_id: str | None
    refusal: str | None = None


class Gate:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._waiting: list[_Action] = []
        self._forestalled: Speech | None = None

    @property
    def holding(self) -> bool:
        return bool(self._waiting)

    def refuse(self, reason: str, task_id: str | None = None) -> None:
        """Refuse the waiting actions of that task and those of no task, or else all of them."""
        for action in self._waiting:
            if task_id is None or action.task_id in (task_id, None):
                action.refusal = reason
        self._conversation.changed()

    def forestall(self, line: Speech) -> None:
        """Refuse the task's next action, unless it has announced something else by then."""
        self._forestalled = line

    async def hold(
        self, summary: str, *, task_id: str | None = None, line: Speech | None = None
    ) -> None:
        """Wait for `line`, or for all that the task has queued. Raises `ToolRefusedError`."""
        conversation, action = self._conversation, _Action(task_id)
        self._waiting.append(action)
        awaited: list[Speech] = []
        try:
            # Through the writer, so that a line that was queued just now is already pending.
            awaited = [line] if line else await conversation.write(partial(self._lines, task_id))
            conversation.awaited += [speech.id for speech in awaited]
            self._refuse_if_forestalled(action)
            outcome = await self._wait(action, awaited)
            if outcome == "refused":
                conversation.post(partial(_unsay, awaited))
        finally:
            self._waiting.remove(action)
            for speech in awaited:
                conversation.awaited.remove(speech.id)

        async def log(commit: Commit) -> None:
            commit.add(ActionGated(outcome, summary, task_id))

        await conversation.write(log)
        if action.refusal:
            raise ToolRefusedError(f"Not done. {action.refusal}")

    def _refuse_if_forestalled(self, action: _Action) -> None:
        if (line := self._forestalled) and line.task_id == action.task_id:
            self._forestalled = None
            said = reversed(self._conversation.state.speeches.values())
            if next(s for s in said if s.task_id == line.task_id and s.lasting) is line:
                action.refusal = "The user said no."

    async def _lines(self, task_id: str | None, _: Commit) -> list[Speech]:
        state = self._conversation.state
        speeches = (*state.queue.values(), *state.parked.values())
        return [s for s in speeches if s.task_id == task_id and s.lasting and self._pending(s)]

    async def _wait(self, action: _Action, awaited: list[Speech]) -> GateOutcome:
        conversation = self._conversation
        clock, allowance = conversation.clock, conversation.settings.gate_timeout
        while not action.refusal:
            if conversation.unrouted or conversation.state.reconsidering:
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

    def _pending(self, speech: Speech) -> bool:
        player = self._conversation.player
        if speech.utterance is None:
            return speech.cut_by == "barge-in"
        return not (player and speech.utterance in player.skipped)

    def _patience_with_player(self) -> float:
        conversation, player = self._conversation, self._conversation.player
        if conversation.closed or not player or not player.audible:
            return 0
        silent_for = conversation.clock.now() - (player.silent_since or conversation.clock.now())
        return conversation.settings.playback_timeout - silent_for


async def _unsay(awaited: list[Speech], commit: Commit) -> None:
    """Never go on to announce an action that will not happen. Warnings and the like still hold."""
    queue.drop(commit, *(speech for speech in awaited if speech.type in (None, "progress")))


def _how_it_went(awaited: list[Speech]) -> GateOutcome:
    if not awaited:
        return "unannounced"
    if all(speech.ended == "completed" for speech in awaited):
        return "heard"
    return "hushed" if any(speech.cut_by for speech in awaited) else "no-listener"
