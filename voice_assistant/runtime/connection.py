"""A transport's stay in a conversation, from taking the session over to leaving it."""

from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

import anyio

from voice_assistant.api.frames import Frame, Notice, Playback, Transport
from voice_assistant.dialogue.understand import Dialogue
from voice_assistant.dialogue.user_turn import UserTurn
from voice_assistant.log.conversation import Commit
from voice_assistant.playback import backlog
from voice_assistant.playback.outbox import Outbox
from voice_assistant.playback.player import Player


class Attachment:
    """With no transport it is a watcher's, and changes nothing by coming or going."""

    def __init__(self, dialogue: Dialogue, transport: Transport | None, floor: anyio.Lock) -> None:
        self.dialogue = dialogue
        self.player: Player | None = None
        self.speaking: deque[UserTurn] = deque()
        """The user's turns whose words have not arrived yet."""
        self.failure: Exception | None = None
        self._conversation = conversation = dialogue.conversation
        self._detached = False
        self._playing = anyio.CancelScope()
        self._sending = anyio.CancelScope()
        if transport is not None:
            player = Player(conversation, Outbox(transport), dialogue.parts.voice, floor)
            self.player = conversation.player = player
            conversation.post(partial(backlog.greet, conversation))
            conversation.spawn(self._run, self._sending, player.outbox.run)
            conversation.spawn(self._run, self._playing, player.run)

    @property
    def over(self) -> bool:
        return self._detached or self._conversation.closed

    def post(self, frame: Frame) -> None:
        if self.player:
            self.player.outbox.post(frame)

    def give_way(self) -> None:
        """Make room for a newer transport. This one can still be told so."""
        if not self.over:
            if self.player and self.player.playing:
                self.post(Playback("flush"))
            self.post(Notice("replaced", "This conversation was opened somewhere else."))
            self._detach()

    def close(self) -> None:
        self._detach()
        self._sending.cancel()

    def _detach(self) -> None:
        conversation = self._conversation
        self._detached = True
        self._playing.cancel()
        if self.player and conversation.player is self.player:
            conversation.player = None
            conversation.post(self._drop_small_talk)
            while self.speaking:
                self.speaking.popleft().end(conversation)
            self.dialogue.instructions.hurry()
        conversation.changed()

    async def _drop_small_talk(self, commit: Commit) -> None:
        backlog.drop_small_talk(self._conversation, commit)

    async def _run(self, scope: anyio.CancelScope, work: Callable[[], Awaitable[None]]) -> None:
        try:
            with scope:
                await work()
        except Exception as error:
            self.failure = error
            self.close()
