"""An agent's permission requests, put to the user one at a time."""

import asyncio
from collections.abc import Sequence
from functools import partial

from host_shim.api import ToolCall
from voice_assistant.events import ApprovalDecided, ApprovalOutcome, ApprovalRequested
from voice_assistant.log.conversation import Commit, Conversation
from voice_assistant.log.state import Task
from voice_assistant.playback import queue
from voice_assistant.util.deadline import deadline
from voice_assistant.util.ids import new_id

_ANNOUNCEMENTS = {
    "expired": "approval_expired",
    "restarted": "approval_restart",
    "unattended": "approval_unattended",
}


class Approvals:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._state = conversation.state
        self._answers: dict[str, asyncio.Future[bool]] = {}

    async def ask(self, task: Task, call: ToolCall) -> bool:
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
        """Settle the requests, and put the next one that is waiting."""
        conversation = self._conversation
        for approval in approvals:
            prompt = self._state.prompts.get(approval.approval_id)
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
        if approvals:
            commit.then(partial(conversation.post, self._put_next))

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

    async def withdraw(self, commit: Commit, task_id: str, outcome: ApprovalOutcome) -> None:
        pending = [a for a in self._state.approvals.values() if a.task_id == task_id]
        await self.decide(commit, pending, outcome)

    async def _request(self, approval_id: str, task: Task, call: ToolCall, commit: Commit) -> None:
        commit.add(ApprovalRequested(approval_id, task.id, call))
        commit.then(partial(self._conversation.post, self._put_next))

    async def _put_next(self, commit: Commit) -> None:
        state, approval = self._state, self._state.approval
        if approval is None or approval.approval_id in state.prompts:
            return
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
