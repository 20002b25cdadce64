"""What one transport's microphone reports, as turns on the floor."""

from collections import deque
from dataclasses import dataclass, field

import anyio

from voice_assistant.api.frames import Notice, Transcript
from voice_assistant.dialogue.understand import Dialogue
from voice_assistant.dialogue.user_turn import UserTurn
from voice_assistant.events import Draft, Via
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.playback.player import Player
from voice_assistant.routing.overlap import is_echo
from voice_assistant.settings import Review
from voice_assistant.tasks.early_start import EarlyStart
from voice_assistant.util.deadline import deadline
from voice_assistant.util.ids import new_id

_LONGEST_TURN_SECONDS = 660
"""The longest utterance, and a minute to recognize it."""


@dataclass(eq=False)
class _Speaking:
    turn: UserTurn
    partial: str = ""
    over: anyio.Event = field(default_factory=anyio.Event)


@dataclass(frozen=True)
class _Cut:
    """A turn that ended before its transport had told all its words."""

    turn: UserTurn
    first_half: str
    kept: str


class SpeechInput:
    """Every turn that begins here ends: routed, as noise, or as a draft."""

    def __init__(
        self, conversation: Conversation, dialogue: Dialogue, player: Player, agent: EarlyStart
    ) -> None:
        self._conversation = conversation
        self._floor = conversation.floor
        self._dialogue = dialogue
        self._player = player
        self._agent = agent
        self._speaking: deque[_Speaking] = deque()
        self._cut: _Cut | None = None

    def started(self) -> None:
        turn = UserTurn(new_id("hear"), audible_words=self._player.audible_words())
        turn.began, self._cut = self._conversation.clock.now(), None
        self._speaking.append(_Speaking(turn))
        self._floor.begin_turn(turn)
        self._player.pause()
        self._conversation.spawn(self._end_if_endless, self._speaking[-1])
        self._agent.begin()

    def partial(self, text: str) -> None:
        if self._speaking:
            self._speaking[-1].partial = text.strip()
            self._agent.begin(has_words=bool(text.strip()))
        self._player.outbox.post(Transcript(text, final=False))

    def ended(self, text: str, via: Via, silence: float, review: Review, audio: bytes) -> None:
        if not self._speaking:
            if self._cut:
                self.cut_off(text)
            return
        turn = self._take(self._speaking[0])
        turn.review, turn.audio = review, audio
        turn.finish(text, via, self._conversation.clock.now(), silence)
        routes = bool(text) and not self._dialogue.is_noise(turn)
        self._player.outbox.post(Transcript(text if routes else "", final=True))
        if routes:
            self._conversation.spawn(self._dialogue.hear, turn)
        else:
            self._floor.end_turn(turn)

    def cut_off(self, text: str) -> None:
        """Keep the words as a draft, together with a held request that they may continue."""
        if self._speaking:
            self._end_unfinished(self._speaking[0], text)
            self._player.outbox.post(Transcript("", final=True))
            return
        late, self._cut = self._cut, None
        if late is None:
            self._keep(text)
        elif text and text != late.kept and not is_echo(text, late.turn.audible_words):
            self._keep(f"{late.first_half} {text}".strip())

    def close(self) -> None:
        """The transport is going. It may yet tell more of the words than it has."""
        while self._speaking:
            self._cut = self._end_unfinished(self._speaking[0], self._speaking[0].partial)

    def _end_unfinished(self, speaking: _Speaking, words: str) -> _Cut:
        turn, floor = self._take(speaking), self._floor
        first_half = floor.held.text if floor.held and floor.reconsidering else ""
        if is_echo(words, turn.audible_words):
            floor.end_turn(turn)
            return _Cut(turn, "", words)
        floor.cut_off(turn, words)
        if not first_half:
            self._keep(words)
        return _Cut(turn, first_half, words)

    def _take(self, speaking: _Speaking) -> UserTurn:
        self._speaking.remove(speaking)
        speaking.over.set()
        return speaking.turn

    def _keep(self, words: str) -> None:
        async def log(commit: Commit) -> None:
            commit.add(Draft(words))

        if words:
            self._conversation.post(log)

    async def _end_if_endless(self, speaking: _Speaking) -> None:
        with deadline(self._conversation.clock, _LONGEST_TURN_SECONDS):
            await speaking.over.wait()
        if speaking in self._speaking:
            self._cut = self._end_unfinished(speaking, speaking.partial)
            message = "An utterance never ended, so none of it was run."
            self._player.outbox.post(Notice("utterance_too_long", message))
