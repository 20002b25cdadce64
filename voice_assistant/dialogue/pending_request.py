"""Routed instructions on their way to an agent: at once, after second thoughts, or on review."""

from functools import partial

from msgspec.structs import replace

from voice_assistant.api.results import Rejected, Result
from voice_assistant.delegation import Delegation
from voice_assistant.events import Decision, Draft, RequestHeld, RequestSettled, Settlement
from voice_assistant.log.conversation import Commit, Conversation
from voice_assistant.log.state import Task
from voice_assistant.playback import queue
from voice_assistant.settings import Review


class Instructions:
    def __init__(self, conversation: Conversation, delegation: Delegation) -> None:
        self._conversation = conversation
        self._state = conversation.state
        self._delegation = delegation
        self._due = 0.0

    async def send(self, commit: Commit, words: str, decision: Decision) -> Result:
        """Update the task that is meant if it is still active, and else start one."""
        state, text = self._state, decision.instruction or words
        task = self._meant(decision)
        if task and task.id in state.active and task.status != "cancelling":
            result = await self._delegation.update(commit, task.id, text, words)
        else:
            last = state.last_task
            if task is None and last and (last.status, last.input) == ("interrupted", text):
                task = last
            result = await self._delegation.delegate(
                commit, text, words, continues=task, placed=decision
            )
        if isinstance(result, Rejected):
            await queue.say_phrase(
                self._conversation, commit, "refused", "announcement", cause=result.message
            )
        return result

    async def acknowledge(self, commit: Commit, decision: Decision) -> None:
        phrase = "delegated" if decision.action == "delegate" else "updated"
        await queue.say_phrase(self._conversation, commit, phrase, "acknowledgement")

    async def hold_for_second_thoughts(
        self, commit: Commit, request: RequestHeld, last_speech: float
    ) -> None:
        commit.add(request)
        await self.acknowledge(commit, request.decision)
        self._due = last_speech + self._conversation.settings.second_thoughts
        commit.then(partial(self._conversation.spawn, self._send_when_due, request.utterance_id))

    async def hold_for_review(self, commit: Commit, request: RequestHeld, review: Review) -> None:
        commit.add(replace(request, review=True))
        phrase = "review_read_back" if review == "read-back" else "review_question"
        question = self._conversation.language.say(phrase, text=request.text)
        await queue.say(self._conversation, commit, question, "prompt", about=request.utterance_id)

    def hurry(self) -> None:
        """Wait no longer for second thoughts."""
        self._due = 0.0
        self._conversation.changed()

    async def release(self, commit: Commit, edited: str | None = None) -> Result:
        held = self._settle(commit, "sent")
        if edited is None or edited == held.text:
            result = await self.send(commit, held.text, held.decision)
        else:
            result = await self.send(commit, edited, replace(held.decision, instruction=None))
        if held.review and not isinstance(result, Rejected):
            await self.acknowledge(commit, held.decision)
        return result

    def retract(self, commit: Commit) -> None:
        self._settle(commit, "retracted")

    async def drop(self, commit: Commit) -> None:
        self._settle(commit, "dropped")
        await queue.say_phrase(self._conversation, commit, "dropped", "acknowledgement")

    async def keep_as_draft(self, commit: Commit, more: str = "") -> None:
        """The user may not have finished, so nothing of it runs."""
        if self._state.reconsidering:
            held = self._settle(commit, "drafted")
            more = f"{held.text} {more}".strip()
            await queue.say_phrase(self._conversation, commit, "draft", "announcement", text=more)
        if more:
            commit.add(Draft(more))

    def _meant(self, decision: Decision) -> Task | None:
        if self._conversation.settings.parallel:
            if decision.action == "delegate":
                return None
            # If it has just ended, the work goes on in its session and not in another task's.
            return self._state.tasks.get(decision.task_id or "") or self._state.focus
        return None if decision.session or decision.project else self._state.focus

    def _settle(self, commit: Commit, outcome: Settlement) -> RequestHeld:
        held = self._state.held
        assert held is not None
        queue.drop(commit, self._state.prompts.get(held.utterance_id))
        if outcome != "sent":
            queued = self._state.queue.values()
            queue.cut(commit, [s for s in queued if s.kind == "acknowledgement"], "superseded")
        commit.add(RequestSettled(held.utterance_id, outcome))
        return held

    async def _send_when_due(self, utterance_id: str) -> None:
        conversation, state = self._conversation, self._state

        def still_held() -> bool:
            return state.held is not None and state.held.utterance_id == utterance_id

        def suspended() -> bool:
            cancelling = any(task.status == "cancelling" for task in state.active.values())
            return bool(conversation.unrouted) or cancelling

        async def send(commit: Commit) -> None:
            if still_held() and not suspended():
                await self.release(commit)

        while still_held():
            remaining = self._due - conversation.clock.now()
            if suspended() or remaining > 0:
                await conversation.next_change(None if suspended() else remaining)
            else:
                conversation.post(send)
                await conversation.until(lambda: conversation.caught_up)
