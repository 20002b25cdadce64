"""Carries out a routing decision, in the commit that logs it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from voice_assistant.api.results import Accepted, Rejected, Result
from voice_assistant.delegation import Delegation
from voice_assistant.dialogue.pending_request import Instructions
from voice_assistant.dialogue.user_turn import UserTurn
from voice_assistant.events import (
    Action,
    ApprovalOutcome,
    ApprovalsRevoked,
    Decision,
    RequestHeld,
    Routed,
)
from voice_assistant.log.conversation import Commit, Conversation
from voice_assistant.log.state import Speech, Task
from voice_assistant.playback import backlog, queue
from voice_assistant.playback.gate import Gate
from voice_assistant.tasks.approvals import Approvals

_STATUS_SENTENCES = 2


@dataclass(frozen=True)
class Understood:
    turn: UserTurn
    decision: Decision
    words: str
    """The turn's text, after that of a held request that it continues."""
    continues_held: bool = False


class Actions:
    def __init__(
        self,
        conversation: Conversation,
        delegation: Delegation,
        instructions: Instructions,
        approvals: Approvals,
        gate: Gate,
    ) -> None:
        self._conversation = conversation
        self._state = conversation.state
        self._delegation = delegation
        self._instructions = instructions
        self._approvals = approvals
        self._gate = gate
        self._by_action: dict[Action, Callable[[Commit, Understood], Awaitable[Result | None]]] = {
            "chat": self._reply,
            "clarify": self._reply,
            "delegate": self._instruct,
            "update": self._instruct,
            "status": self._status,
            "cancel": self._cancel,
            "hush": self._hush,
            "resume": self._resume,
            "repeat": self._repeat,
            "approve": self._approve,
            "deny": self._deny,
        }

    async def carry_out(self, heard: Understood, commit: Commit) -> Routed:
        decision = heard.decision
        if heard.continues_held and self._state.held:
            self._instructions.retract(commit)
        act = self._by_action.get(decision.action)
        result = await act(commit, heard) if act else None
        if decision.action not in ("hush", "resume"):
            self._take_up_again(commit, decision)

        fields = {name: getattr(decision, name) for name in Decision.__struct_fields__}
        if isinstance(result, Accepted):
            fields["task_id"] = result.delegation_id
        elif decision.confirm_cancel and (task := self._target(decision)):
            fields["task_id"] = task.id
        rejected = result.code if isinstance(result, Rejected) else None
        routed = Routed(**fields, utterance_id=heard.turn.id, rejected=rejected)
        commit.events.insert(0, routed)
        return routed

    def _take_up_again(self, commit: Commit, decision: Decision) -> None:
        """After the answer comes what the user's words cut off, and any open yes-or-no question."""
        asked, noise = self._state.open_question, decision.action == "ignore"
        if asked and not noise and not decision.confirm_cancel:
            backlog.ask_again(self._conversation, commit)
        for speech in backlog.cut_off(self._state):
            if speech.lasting or noise:
                queue.resume(commit, speech)

    def _target(self, decision: Decision) -> Task | None:
        state = self._state
        meant = decision.task_id or state.confirming_cancel or ""
        # A task that was named and has ended since must not be mistaken for another.
        return state.active.get(meant) if meant in state.tasks else state.focus

    async def _say(self, commit: Commit, phrase: str, **values: object) -> None:
        await queue.say_phrase(self._conversation, commit, phrase, "reply", **values)

    async def _reply(self, commit: Commit, heard: Understood) -> None:
        if heard.decision.action == "clarify":
            commit.then(
                partial(self._gate.refuse, "The user may be objecting, and is being asked.")
            )
        await queue.say(self._conversation, commit, heard.decision.reply or "", "reply")

    async def _instruct(self, commit: Commit, heard: Understood) -> Result | None:
        turn, decision, instructions = heard.turn, heard.decision, self._instructions
        request = RequestHeld(turn.id, heard.words, decision)
        if turn.via != "typed" and turn.review != "off":
            commit.then(partial(self._gate.refuse, "The user is changing the request."))
            await instructions.hold_for_review(commit, request, turn.review)
            return None
        if turn.via == "hands-free" and self._conversation.settings.second_thoughts:
            await instructions.hold_for_second_thoughts(commit, request, turn.last_speech)
            return None
        result = await instructions.send(commit, heard.words, decision)
        # The session's own agent answers for itself.
        if isinstance(result, Accepted) and self._conversation.settings.mode != "speech-shell":
            await instructions.acknowledge(commit, decision)
        return result

    async def _cancel(self, commit: Commit, heard: Understood) -> Result | None:
        if self._state.held and not heard.continues_held:
            await self._instructions.drop(commit)
        task = self._target(heard.decision)
        if task is None:
            await self._say(commit, "status_cancelling" if self._state.active else "no_task")
            return None
        await queue.say_phrase(self._conversation, commit, "cancelling", "acknowledgement")
        if heard.decision.all_tasks:
            for other in self._state.active.keys() - {task.id}:
                await self._delegation.cancel(commit, other)
        return await self._delegation.cancel(commit, task.id)

    async def _status(self, commit: Commit, heard: Understood) -> None:
        state, say = self._state, self._conversation.language.say
        named = state.tasks.get(heard.decision.task_id or "")
        tasks = [named] if named else [*state.active.values()] or [*state.tasks.values()][-1:]
        texts = [
            say("status_titled", title=task.title, status=self._status_of(task))
            if task.among_others
            else self._status_of(task)
            for task in tasks
        ]
        await queue.say(self._conversation, commit, " ".join(texts) or say("no_task"), "reply")

    def _status_of(self, task: Task) -> str:
        state, say = self._state, self._conversation.language.say
        latest = _gist(task.question or task.latest)
        if task.id not in state.active:
            if task.among_others and latest:
                return latest
            return say("status_last_task", detail=latest) if latest else say("no_task")
        if task.status == "cancelling":
            return say("status_cancelling")
        if task.question or any(asked.task_id == task.id for asked in state.approvals.values()):
            return f"{say('status_waiting')} {latest if task.question else ''}"
        running = say("status_running", elapsed=self._elapsed(task))
        return f"{running} {say('status_latest', detail=latest)}" if latest else running

    def _elapsed(self, task: Task) -> str:
        seconds = max(2, round(self._conversation.clock.now() - task.started / 1000))
        unit, count = ("seconds", seconds) if seconds < 120 else ("minutes", seconds // 60)
        return self._conversation.language.say(unit, count=count)

    async def _hush(self, commit: Commit, _: Understood) -> None:
        backlog.hush(self._conversation, commit)

    async def _resume(self, commit: Commit, heard: Understood) -> None:
        if not backlog.go_on(self._conversation, commit) and not self._state.queue:
            await self._say(commit, "carrying_on" if self._state.focus else "nothing_to_resume")

    async def _repeat(self, commit: Commit, _: Understood) -> None:
        state, player = self._state, self._conversation.player
        if state.open_question:
            return
        interrupted = next(reversed(backlog.cut_off(state)), None) or (player and player.playing)
        speech = interrupted or (state.focus and state.focus.question) or state.last_said
        if speech:
            queue.resume(commit, speech, from_the_start=True)
        else:
            await self._say(commit, "nothing_to_repeat")

    async def _approve(self, commit: Commit, heard: Understood) -> Result | None:
        asked, approval = self._state.open_question, self._state.approval
        if asked is None:
            await self._say(commit, "nothing_to_approve")
        elif heard.turn.consents_to(asked):
            if approval is None:
                return await self._instructions.release(commit)
            outcome: ApprovalOutcome = "always" if heard.decision.standing else "allowed"
            await self._approvals.answer(commit, approval, outcome, heard.turn.id)
        return None

    async def _deny(self, commit: Commit, heard: Understood) -> None:
        state = self._state
        if heard.decision.standing:
            commit.add(ApprovalsRevoked())
            await self._say(commit, "revoked")
        elif state.held and not heard.continues_held and not (state.held.review and state.approval):
            await self._instructions.drop(commit)
        elif state.approval:
            commit.then(partial(self._gate.refuse, "The user said no."))
            # An early no is as good as a late one, but not one that came before the question.
            if heard.turn.asked == state.approval.approval_id:
                await self._approvals.answer(commit, state.approval, "denied", heard.turn.id)
        elif self._gate.holding:
            commit.then(partial(self._gate.refuse, "The user said no."))
            await queue.say_phrase(self._conversation, commit, "denied", "acknowledgement")
        elif not heard.continues_held and (line := self._announcement_cut_off()):
            commit.then(partial(self._gate.forestall, line))
            queue.drop(commit, line)
            await self._say(commit, "forestalled")
        else:
            await self._say(commit, "dropped" if heard.continues_held else "nothing_to_approve")

    def _announcement_cut_off(self) -> Speech | None:
        """A model may take seconds from announcing a call to making it."""
        for line in backlog.cut_off(self._state):
            announces = line.type == "progress" or line.kind == "output"
            if announces and line.task_id in self._state.active:
                return line
        return None


def _gist(speech: Speech | None) -> str:
    return " ".join(speech.body[:_STATUS_SENTENCES]) if speech else ""
