"""One conversation's parts put together, and the path of each thing that the user says."""

from dataclasses import dataclass
from functools import partial

import anyio
from msgspec.structs import replace

from voice_assistant.delegation import Delegation
from voice_assistant.dialogue.actions import Actions, Understood
from voice_assistant.dialogue.pending_request import Instructions
from voice_assistant.dialogue.user_turn import UserTurn
from voice_assistant.events import (
    Decision,
    Routed,
    TurnTimed,
    UtteranceEnd,
    UtteranceStart,
    UtteranceText,
)
from voice_assistant.log import files
from voice_assistant.log.conversation import Commit, Conversation
from voice_assistant.log.timings import milliseconds
from voice_assistant.playback import queue
from voice_assistant.playback.gate import Gate
from voice_assistant.rewrite import Rewriter
from voice_assistant.routing import Router, RoutingRequest
from voice_assistant.routing.control import control_decision, meaning_of, meanings
from voice_assistant.routing.overlap import is_backchannel, is_echo
from voice_assistant.routing.pipeline import decide
from voice_assistant.speaking import Voice
from voice_assistant.tasks.agent_pool import Holders
from voice_assistant.tasks.approvals import Approvals
from voice_assistant.tasks.project_finder import ProjectFinder
from voice_assistant.tasks.reports import Reporter
from voice_assistant.text.words import contains_any, phrases, words

_OBJECTIONS = frozenset({"no", "negation", "stop", "wait", "drop"})
_OTHER_WISHES = frozenset({"cancel", "hush", "resume", "keep", "repeat", "status", "revoke"})


@dataclass(frozen=True)
class Parts:
    """What the program hands the plugin. Each may be left out."""

    router: Router | None = None
    local_router: Router | None = None
    rewriter: Rewriter | None = None
    voice: Voice | None = None


class Dialogue:
    def __init__(self, conversation: Conversation, parts: Parts, holders: Holders) -> None:
        self.conversation = conversation
        self.parts = parts
        self.reporter = Reporter(conversation, parts.rewriter)
        self.gate = Gate(conversation)
        self.approvals = Approvals(conversation)
        self.delegation = Delegation(
            conversation, self.reporter, self.gate, self.approvals, holders
        )
        self.instructions = Instructions(conversation, self.delegation)
        self._actions = Actions(
            conversation, self.delegation, self.instructions, self.approvals, self.gate
        )
        self._state = conversation.state
        self._one_at_a_time = anyio.Lock()

    @property
    def deciding(self) -> bool:
        """Whether something that the user said has yet to have its effect."""
        return bool(self.conversation.unrouted) or self._state.reconsidering

    async def wind_up(self, commit: Commit) -> None:
        """Close what cannot outlive this process: at shutdown, or at the open after a crash."""
        state = self._state
        await self.approvals.decide(commit, list(state.approvals.values()), "restarted")
        await self.instructions.keep_as_draft(commit)
        await self.delegation.interrupt(commit)
        commit.add(*self.conversation.stopwatch.stop())

    async def recover(self, commit: Commit) -> None:
        await self.wind_up(commit)
        state = self._state
        for speech in (*state.queue.values(), *state.parked.values()):
            if not speech.whole and speech.report:
                commit.then(partial(self.reporter.compose, speech))
            elif not speech.whole:
                commit.add(UtteranceText(speech.id, ()))
        for task in state.active.values():
            if task.question and task.question.id not in state.queue:
                queue.resume(commit, task.question, from_the_start=True)

    def is_noise(self, turn: UserTurn) -> bool:
        """Whether the words are the assistant's own, or only show that the user is listening."""
        if turn.via == "hands-free" and is_echo(turn.text, turn.audible_words):
            return True
        if not turn.speaking and not self._state.reconsidering:
            return False
        request = turn.routing_request(self.conversation, turn.text)
        if (
            request.state in ("question", "approval")
            or request.confirming_cancel
            or request.options
        ):
            return (meanings(turn.text) or {""}) <= {"backchannel", "filler"}
        return is_backchannel(turn.text)

    async def hear(self, turn: UserTurn) -> Routed:
        """Log the turn, decide on it and carry that out. The turn ends on every path."""
        conversation = self.conversation
        try:
            async with self._one_at_a_time:
                if earlier := self._state.decisions.get(turn.id):
                    return earlier
                await conversation.write(partial(self._log_utterance, turn))
                heard = await self._understand(turn)
                if heard.decision.action == "delegate":
                    await conversation.until(lambda: self._state.focus or not self._state.active)
                return await conversation.write(partial(self._carry_out, heard))
        finally:
            turn.end(conversation)

    async def _carry_out(self, heard: Understood, commit: Commit) -> Routed:
        conversation, turn = self.conversation, heard.turn
        routed = await self._actions.carry_out(heard, commit)
        moments = turn.last_speech, turn.transcribed, conversation.clock.now()
        timed = TurnTimed(turn.id, *map(milliseconds, moments))
        if routed.source == "shell" or any(isinstance(e, UtteranceStart) for e in commit.events):
            commit.then(partial(conversation.stopwatch.start, timed))
        else:
            commit.add(timed)
        if turn.audio:
            keep = partial(files.keep_audio, conversation, turn.id, turn.audio)
            commit.then(partial(conversation.spawn, conversation.write, keep))
        return routed

    async def _log_utterance(self, turn: UserTurn, commit: Commit) -> None:
        player = self.conversation.player
        commit.add(*self.conversation.stopwatch.stop())
        if turn.via != "typed" and player and player.playing:
            queue.cut(commit, [player.playing], "barge-in")
        if turn.id not in self._state.utterances:
            commit.add(
                UtteranceStart(turn.id, "user", via=turn.via),
                UtteranceEnd(turn.id, "user", turn.text, "completed"),
            )

    async def _understand(self, turn: UserTurn) -> Understood:
        conversation, held = self.conversation, self._state.held
        request = turn.routing_request(conversation, turn.text)
        if self._objects(turn.text):
            decision = Decision("deny", "control", "second thoughts about what was to happen")
            return Understood(turn, decision, turn.text)
        if held is None or meanings(turn.text):
            decision = await self._decide(request)
            if decision.source == "choice":  # The words only say where the earlier ones go.
                return Understood(turn, decision, decision.instruction or turn.text)
            if held is None or decision.action not in ("delegate", "update"):
                return Understood(turn, decision, turn.text)
        continues = turn.via != "typed"
        if not continues and not held.review:
            await conversation.write(self._release_held)
        whole = f"{held.text} {turn.text}" if continues else turn.text
        request = turn.routing_request(conversation, whole, review_aside=True)
        return Understood(turn, await self._decide(request), whole, continues)

    def _objects(self, text: str) -> bool:
        """A bare "stop" or "wait" silences the voice, but here silence would let the work begin."""
        said, meaning = meanings(text) or frozenset(), meaning_of(text)
        objects = bool(said & _OBJECTIONS) and meaning not in _OTHER_WISHES
        if (held := self._state.held) and not held.review:
            # "Cancel that task" means the one just asked for, not one that is already running.
            everything = contains_any(words(text), phrases("grammar")["every"])
            if meaning == "cancel" and held.decision.action == "delegate":
                return not everything
            return objects or meaning == "abort"
        return self.gate.holding and objects and meaning != "abort"

    async def _release_held(self, commit: Commit) -> None:
        if self._state.held:
            await self.instructions.release(commit)

    async def _decide(self, request: RoutingRequest) -> Decision:
        conversation = self.conversation
        if conversation.settings.mode == "speech-shell" and request.state != "approval":
            return _shell_decision(request)
        return await decide(
            request,
            frontend=self.parts.router,
            local=self.parts.local_router,
            clock=conversation.clock,
            timeout=conversation.settings.routing_timeout,
            finder=ProjectFinder(conversation) if conversation.settings.project_root else None,
        )


def _shell_decision(request: RoutingRequest) -> Decision:
    """All goes to the session's agent, except the phrases that work the voice and the task."""
    decision = control_decision(request)
    said = meanings(request.text) or frozenset()
    answers_the_agent = decision is not None and (
        (decision.action == "resume" and not request.parked)
        or (decision.action == "deny" and not decision.standing)
        or (decision.action == "ignore" and bool(said - {"filler", "backchannel"}))
    )
    if decision and not answers_the_agent:
        return replace(decision, instruction=None)
    return Decision("delegate" if request.state == "idle" else "update", "shell")
