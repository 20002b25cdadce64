"""The frames on their way to one transport."""

from collections import deque

import anyio

from voice_assistant.api.frames import Frame, Playback, Sentence, Transcript, Transport

_MAX_WAITING = 256


class Outbox:
    """Posting never waits, so a slow transport holds up nothing but itself."""

    def __init__(self, transport: Transport) -> None:
        self.output = transport.output
        self._transport = transport
        self._waiting: deque[tuple[Frame, anyio.Event]] = deque(maxlen=_MAX_WAITING)
        self._filled = anyio.Event()

    def post(self, frame: Frame) -> anyio.Event:
        """Queue the frame. The event is set once the transport has taken it."""
        for entry in [entry for entry in self._waiting if _outdates(frame, entry[0])]:
            self._waiting.remove(entry)
        delivered = anyio.Event()
        self._waiting.append((frame, delivered))
        self._filled.set()
        return delivered

    async def run(self) -> None:
        while True:
            await self._filled.wait()
            while self._waiting:
                frame, delivered = self._waiting.popleft()
                await self._transport.send(frame)
                delivered.set()
            self._filled = anyio.Event()


def _outdates(new: Frame, old: Frame) -> bool:
    if isinstance(old, Transcript):
        return isinstance(new, Transcript) and not old.final
    return isinstance(old, Sentence) and new == Playback("flush")
