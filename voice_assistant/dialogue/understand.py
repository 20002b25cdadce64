"""The path of each thing that the user says: logged, decided on, and carried out."""

from functools import partial

import anyio
from msgspec.structs import replace

from voice_assistant.dialogue.actions import Actions, Understood
from voice_assistant.dialogue.agent_features import AgentFeatures
from voice_assistant.dialogue.pending_request import PendingRequest
from voice_assistant.dialogue.report_reader import ReportReader
from voice_assistant.dialogue.user_turn import UserTurn, routing_request
from voice_assistant.events import Decision, Routed, TurnTimed, UtteranceEnd, UtteranceStart
from voice_assistant.log import files
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.floor import Asking, Question
from voice_assistant.log.records import Speech
from voice_assistant.log.timings import milliseconds
from voice_assistant.playback import queue
from voice_assistant.routing import Router
from voice_assistant.routing.control import meaning_of, meanings
from voice_assistant.routing.overlap import is_backchannel, is_echo
from voice_assistant.routing.pipeline import decide, shell_decision
from voice_assistant.routing.targets import cancels, named_cancel
from voice_assistant.tasks.project_finder import ProjectFinder
from voice_assistant.text.words import contains, contains_any, is_question, phrases, words

_REPLY_SECONDS = 120
_OBJECTIONS = frozenset({"no", "negation", "stop", "wait", "drop"})
_OTHER_WISHES = frozenset({"cancel", "hush", "resume", "keep", "repeat", "status", "revoke"})


class Dialogue:
    """Takes the user's turns one at a time, and decides what each asks for."""

    def __init__(
        self,
        conversation: Conversation,
        actions: Actions,
        pending: PendingRequest,
        reader: ReportReader,
        features: AgentFeatures,
        *,
        router: Router | None,
        local_router: Router | None,
    ) -> None:
        self._conversation = conversation
        self._state = conversation.state
        self._floor = conversation.floor
        self._actions = actions
        self._pending = pending
        self._reader = reader
        self._features = features
        self._router = router
        self._local_router = local_router
        self._one_at_a_time = anyio.Lock()

    def is_noise(self, turn: UserTurn) -> bool:
        """Whether the words are the assistant's own, or only show that the user is listening."""
        if turn.via == "hands-free" and is_echo(turn.text, turn.audible_words):
            return True
        if turn.over is None and not self._floor.reconsidering:
            return False
        question = self._floor.question_for(turn, typed=False)
        # A "yeah" to a later message must not cancel a task.
        if question and not (question.doubts and turn.stage is Asking.OVERTAKEN):
            return (meanings(turn.text) or {""}) <= {"backchannel", "filler"}
        return is_backchannel(turn.text)

    async def hear(self, turn: UserTurn) -> Routed:
        """Log the turn, decide on it and carry that out. The turn ends on every path."""
        conversation = self._conversation
        try:
            async with self._one_at_a_time:
                if earlier := self._state.decisions.get(turn.id):
                    return earlier
                await conversation.write(partial(self._log_utterance, turn))
                heard = await self._understand(turn)
                return await conversation.write(partial(self._carry_out, heard))
        finally:
            self._floor.end_turn(turn)

    async def _log_utterance(self, turn: UserTurn, commit: Commit) -> None:
        commit.add(*self._conversation.stopwatch.stop())
        if not turn.typed and (playing := self._state.playing):
            queue.cut(commit, [playing], "barge-in")
        if turn.id not in self._state.utterances:
            commit.add(
                UtteranceStart(turn.id, "user", via=turn.via),
                UtteranceEnd(turn.id, "user", turn.text, "completed"),
            )

    async def _understand(self, turn: UserTurn) -> Understood:
        held, question = self._floor.held, self._floor.question_for(turn, typed=turn.typed)
        if question and question.lapses and self._out_of_the_blue(turn, question.message):
            question = None
        if self._objects(turn, question):
            decision = Decision("deny", "control", "second thoughts about what was to happen")
            return Understood(turn, decision, turn.text, question)
        if not self._floor.reconsidering and (found := await self._in_the_log(turn, question)):
            return found
        if held and (cancel := await self._cancel_beside_held(turn)):
            return Understood(turn, cancel, turn.text, None)
        delayed = held is not None and not held.review and self._pending.must_wait(held.decision)
        if held is None or delayed or meanings(turn.text):
            decision = await self._decide(turn, turn.text, question)
            if question and question.otherwise and meaning_of(turn.text) == "no":
                meant, task = question.otherwise, question.task_id
                decision = Decision("update", "choice", "not a cancel", meant, task_id=task)
            if decision.source == "choice":  # The words only say where the earlier ones go.
                return Understood(turn, decision, decision.instruction or turn.text, question)
            if held is None or decision.action not in ("delegate", "update"):
                return Understood(turn, decision, turn.text, question)
        continues = delayed or not turn.typed
        if not continues and not held.review:
            await self._conversation.write(self._release_held)
        if question and question.kind == "review":
            # These words are more of the request, which may itself answer an earlier question.
            earlier = [each for each in self._floor.questions.values() if each is not question]
            question = earlier[-1] if earlier and earlier[-1].kind == "agent" else None
        whole = f"{held.text} {turn.text}" if continues else turn.text
        decision = await self._decide(turn, whole, question)
        return Understood(turn, decision, whole, question, continues)

    async def _in_the_log(self, turn: UserTurn, question: Question | None) -> Understood | None:
        """A request about a report or a call, if the log has the answer."""
        last, asked = (
            self._state.last_said,
            self._state.message_of(question.id) if question else None,
        )
        if question and question.kind == "permission" and not meanings(turn.text):
            approval = self._state.approvals[question.id]
            if answer := await self._reader.about_call(turn.text, approval):
                return Understood(turn, answer[0], turn.text, question, reading=answer[1])
        if self._conversation.settings.mode == "speech-shell":
            return None
        # To "Shall I fix it or skip it?", "skip it" is an answer.
        if asked and asked.report and _is_offered(turn.text, asked):
            return None
        if self._features.picks_an_option(turn, turn.text, question):
            return None
        offered = last and (last.brief or last.section is not None) and not self._state.parked
        if offered and meaning_of(turn.text) == "resume" and not question:
            decision: Decision | None = Decision("navigate", "control", "go on", command="more")
        else:
            decision = None if meanings(turn.text) else await self._reader.recognize(turn.text)
        reading = await self._reader.find(decision, turn.text) if decision else None
        if decision is None or reading is None:
            turn.addressed = bool(decision and last and not self._out_of_the_blue(turn, last.id))
            return None
        return Understood(turn, decision, turn.text, question, reading=reading)

    async def _cancel_beside_held(self, turn: UserTurn) -> Decision | None:
        """A cancel by name is about a running task, and is no more of the held request."""
        request = routing_request(self._conversation, turn, turn.text, None)
        if meanings(turn.text) or not named_cancel(request):
            return None
        decision = await self._decide(turn, turn.text, None)
        if decision.action == "clarify" and self._floor.reconsidering:
            # Sent later, it would count as the answer.
            await self._conversation.write(self._release_held)
        return decision

    def _out_of_the_blue(self, turn: UserTurn, message: str) -> bool:
        """Whether an open microphone caught this too long after the message to be a reply to it."""
        speech = self._state.speeches.get(message)
        if turn.via != "hands-free" or speech is None or turn.over is not None:
            return False
        last_heard = max(each.heard_at for each in (speech, *speech.readings)) / 1000
        return turn.last_speech - last_heard > _REPLY_SECONDS

    def _objects(self, turn: UserTurn, question: Question | None) -> bool:
        """A bare "stop" or "wait" silences the voice, but here silence would let the work begin."""
        said, meaning = meanings(turn.text) or frozenset(), meaning_of(turn.text)
        objects = bool(said & _OBJECTIONS) and meaning not in _OTHER_WISHES
        if (held := self._floor.held) and not held.review:
            # "Cancel that task" means the one just asked for, not one that is already running.
            everything = contains_any(words(turn.text), phrases("grammar")["every"])
            if meaning == "cancel" and held.decision.action == "delegate":
                return not everything
            return objects or meaning == "abort" or cancels(turn.text, held.text)
        over = self._state.speeches.get(turn.over or "")
        if meaning == "no" and not turn.typed and over and over.type == "progress":
            return over.task_id in self._state.active and not (question and question.doubts)
        just_asked = turn.typed or turn.stage in (Asking.BEGUN, Asking.HEARD)
        if question and (question.doubts or (just_asked and meaning == "no")):
            return False
        return bool(self._floor.actions) and objects and meaning != "abort"

    async def _release_held(self, commit: Commit) -> None:
        if self._floor.held:
            await self._pending.release(commit)

    async def _decide(self, turn: UserTurn, text: str, question: Question | None) -> Decision:
        conversation = self._conversation
        request = routing_request(conversation, turn, text, question)
        if own := await self._features.decide(request, turn, question):
            return own
        if conversation.settings.mode == "speech-shell" and request.state != "approval":
            return shell_decision(request)
        decision = await decide(
            request,
            frontend=self._router,
            local=self._local_router,
            clock=conversation.clock,
            timeout=conversation.settings.routing_timeout,
            finder=ProjectFinder(conversation) if conversation.settings.project_root else None,
        )
        return _back_to_its_asker(decision, text, question)

    async def _carry_out(self, heard: Understood, commit: Commit) -> Routed:
        conversation, turn = self._conversation, heard.turn
        routed = await self._actions.carry_out(heard, commit)
        moments = turn.last_speech, turn.transcribed, conversation.clock.now()
        timed = TurnTimed(turn.id, *map(milliseconds, moments))
        if routed.source == "shell" or any(isinstance(e, UtteranceStart) for e in commit.events):
            commit.then(partial(conversation.stopwatch.start, timed))
        else:
            commit.add(timed)
        if turn.audio:
            commit.then(partial(self._keep_audio, turn))
        return routed

    def _keep_audio(self, turn: UserTurn) -> None:
        """Store it in a later write, so that the answer does not wait for it."""
        job = partial(files.keep_audio, self._conversation, turn.id, turn.audio)
        self._conversation.spawn(self._conversation.write, job)


def _is_offered(text: str, question: Speech) -> bool:
    """Whether the words are among those of the question."""
    asking = (words(sentence) for sentence in question.body if is_question(sentence))
    return any(contains(sentence, words(text)) for sentence in asking)


def _back_to_its_asker(decision: Decision, text: str, question: Question | None) -> Decision:
    """The answer to a result's question goes to that result's session, unless it names a place."""
    which_task = any(option.action == "update" for option in decision.options)
    is_work = decision.action in ("delegate", "update") or which_task
    named = contains_any(words(text), phrases("grammar")["task_nouns"]) and decision.task_id
    placed = decision.session or decision.project or named
    if not (question and question.kind == "result" and is_work) or placed:
        return decision
    return replace(decision, action="delegate", task_id=question.task_id, reply=None, options=())
