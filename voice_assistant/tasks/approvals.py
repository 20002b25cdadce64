"""An agent's permission requests, put to the user one at a time."""

import asyncio
from collections.abc import Sequence
from functools import partial

from host_shim.api import ToolCall
from voice_assistant.events import ApprovalDecided, ApprovalOutcome, ApprovalRequested
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.records import Task
from voice_assistant.playback import queue
from voice_assistant.util.deadline import deadline
from voice_assistant.util.ids import new_id

_ANNOUNCEMENTS = {
    "expired": "approval_expired",
    "restarted": "approval_restart",
    "unattended": "approval_unattended",
}


class Approvals:
    """Logs each request, asks it when the floor is free, and hands the answer to the agent."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._state = conversation.state
        self._answers: dict[str, asyncio.Future[bool]] = {}
        conversation.whenever(self._next_to_ask, self._ask_next)

    async def ask(self, task: Task, call: ToolCall) -> bool:
        """Wait for the user's answer. None in time means no."""
        conversation, approval_id = self._conversation, new_id("ask")
        answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._answers[approval_id] = answer
        outcome: ApprovalOutcome = "cancelled"
        try:
            await conversation.write(partial(self._request, approval_id, task, call))
            with deadline(conversation.clock, conversation.settings.approval_timeout):
                return await answer
            outcome = "expired"
            return False
        finally:
            del self._answers[approval_id]
            conversation.post(partial(self._abandon, approval_id, outcome))

    async def decide(
        self,
        commit: Commit,
        approvals: Sequence[ApprovalRequested],
        outcome: ApprovalOutcome,
        answer: str | None = None,
    ) -> None:
        """Settle the requests. An outcome that the user did not choose is said aloud."""
        conversation = self._conversation
        for approval in approvals:
            prompt = self._state.message_of(approval.approval_id)
            question = prompt.id if prompt else None
            queue.drop(commit, prompt)
            commit.add(ApprovalDecided(approval.approval_id, outcome, question, answer))
            commit.then(
                partial(self._answer, approval.approval_id, outcome in ("allowed", "always"))
            )
            if phrase := _ANNOUNCEMENTS.get(outcome):
                summary = _summary(approval.call)
                await queue.say_phrase(
                    conversation, commit, phrase, "announcement", summary=summary
                )

    async def answer(
        self,
        commit: Commit,
        approval: ApprovalRequested,
        outcome: ApprovalOutcome,
        answer: str | None,
    ) -> None:
        """Take the user's answer, and acknowledge it."""
        phrase = {"allowed": "approved", "always": "approved_always", "denied": "denied"}
        await self.decide(commit, [approval], outcome, answer)
        if outcome in phrase:
            name = approval.call.name
            await queue.say_phrase(
                self._conversation, commit, phrase[outcome], "acknowledgement", name=name
            )

    async def cancel(self, commit: Commit, task_id: str) -> None:
        await self.decide(commit, self._pending(task_id), "cancelled")

    async def overrule(self, commit: Commit, task_id: str) -> None:
        """A new instruction denies what the user was being asked. What is still unasked stays."""
        pending = self._pending(task_id)
        if pending and pending[0].approval_id in self._state.floor.questions:
            await self.decide(commit, pending, "denied")
            summary = _summary(pending[0].call)
            await queue.say_phrase(
                self._conversation, commit, "approval_overruled", "announcement", summary=summary
            )

    def _pending(self, task_id: str) -> list[ApprovalRequested]:
        return [each for each in self._state.approvals.values() if each.task_id == task_id]

    async def _request(self, approval_id: str, task: Task, call: ToolCall, commit: Commit) -> None:
        commit.add(ApprovalRequested(approval_id, task.id, call))

    def _next_to_ask(self) -> ApprovalRequested | None:
        """Not while the user is speaking: they could not have meant it, and might refuse it."""
        floor, approval = self._state.floor, self._state.approval
        if approval is None or approval.approval_id in floor.questions:
            return None
        return None if floor.unsettled or floor.in_doubt(approval.task_id) else approval

    async def _ask_next(self, commit: Commit) -> None:
        state, approval = self._state, self._next_to_ask()
        assert approval is not None
        if state.tasks[approval.task_id].status not in ("running", "waiting-user"):
            await self.decide(commit, [approval], "cancelled")
        elif approval.call.name in state.standing:
            await self.decide(commit, [approval], "allowed")
        else:
            language = self._conversation.language
            question = language.say("approval_question", summary=_summary(approval.call))
            await queue.say(
                self._conversation,
                commit,
                question,
                "prompt",
                task_id=approval.task_id,
                about=approval.approval_id,
            )

    async def _abandon(self, approval_id: str, outcome: ApprovalOutcome, commit: Commit) -> None:
        if approval := self._state.approvals.get(approval_id):
            await self.decide(commit, [approval], outcome)

    def _answer(self, approval_id: str, allowed: bool) -> None:
        answer = self._answers.get(approval_id)
        if answer and not answer.done():
            answer.set_result(allowed)


def _summary(call: ToolCall) -> str:
    return call.summary or f"use {call.name}"
