"""A listener and a voice that make no sound."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voice_assistant.api.frames import Frame, Notice, Output, Playback, Sentence
from voice_assistant.consumer import Consumer
from voice_assistant.plugin import VoicePlugin
from voice_assistant.speaking import SAMPLE_RATE, Audio


class SilentVoice:
    """Every sentence is one second of silence."""

    async def synthesize(self, text: str) -> Audio:
        return Audio(bytes(2 * SAMPLE_RATE))


class RecordingTransport:
    """Keeps every frame. Unless it is `manual`, it plays each sentence in no time."""

    voice: Consumer

    def __init__(self, output: Output = "speech", *, manual: bool = False) -> None:
        self.output = output
        self.manual = manual
        self.frames: list[Frame] = []
        self.unplayed: list[Sentence] = []
        self.heard: list[str] = []

    @asynccontextmanager
    async def attach(
        self, plugin: VoicePlugin, session_id: str | None = None, *, device: str | None = None
    ) -> AsyncIterator[Consumer]:
        async with plugin.attach(self, session_id, device=device) as self.voice:
            yield self.voice

    async def send(self, frame: Frame) -> None:
        self.frames.append(frame)
        if frame == Playback("flush"):
            self.unplayed.clear()
        elif isinstance(frame, Sentence) and self.output == "text":
            self.heard.append(frame.text)
        elif isinstance(frame, Sentence) and (frame.pcm or self.output == "speech"):
            self.unplayed.append(frame)
            if not self.manual:
                await self.play_one()

    async def play_one(self) -> None:
        """Finish the oldest sentence of `unplayed`."""
        frame = self.unplayed.pop(0)
        self.heard.append(frame.text)
        await self.voice.played(frame.utterance, frame.sentence)

    @property
    def commands(self) -> list[str]:
        return [frame.command for frame in self.frames if isinstance(frame, Playback)]

    @property
    def notices(self) -> list[Notice]:
        return [frame for frame in self.frames if isinstance(frame, Notice)]
