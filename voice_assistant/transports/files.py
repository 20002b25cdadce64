"""Replies written to a WAV file. A sentence is heard once it is on disk."""

import os
import wave
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

import anyio

from voice_assistant.api.frames import Frame, Notice, Output, Sentence
from voice_assistant.consumer import Consumer
from voice_assistant.errors import VoiceAssistantError
from voice_assistant.plugin import VoicePlugin
from voice_assistant.speaking import SAMPLE_RATE

_PAUSE = bytes(2 * SAMPLE_RATE // 4)
"""After each sentence, as voices hand them over with their dead air trimmed."""


class WavFile:
    """Whole and playable after every sentence, so also after a kill. Its methods block."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Raises `VoiceAssistantError` if the path cannot be written. Changes nothing yet."""
        self.path = Path(path)
        self._open = ExitStack()
        with self._explained():
            existed = os.path.lexists(self.path)
            if self.path.exists() and not self.path.is_file():
                raise VoiceAssistantError(f"Cannot write {self.path}: it is not a regular file.")
            self.path.open("ab").close()
            if not existed:
                self.path.unlink()

    def begin(self) -> None:
        """Replace the file with one that holds no sound."""
        with self._explained():
            self._file = self._open.enter_context(self.path.open("wb"))
            self._wav = self._open.enter_context(wave.Wave_write(self._file))
            self._wav.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        self._write(b"")

    def add(self, pcm: bytes) -> None:
        self._write(pcm + _PAUSE)

    def close(self) -> None:
        with suppress(OSError):  # All is flushed, unless a write has failed and said so.
            self._open.close()

    def _write(self, pcm: bytes) -> None:
        with self._explained():
            self._wav.writeframes(pcm)  # The sound first, then its length in the header.
            self._file.flush()
            os.fsync(self._file.fileno())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise VoiceAssistantError(f"Cannot write {self.path}: {error.strerror}.") from error


class FileTransport:
    """Speaks into `wav`. Without one it is a text client, and no voice is used."""

    def __init__(
        self, wav: WavFile | None, on_notice: Callable[[Notice], None] = lambda _: None
    ) -> None:
        self.output: Output = "audio" if wav else "text"
        self.missed = False
        """Whether a sentence is absent from the file, because no voice could say it."""
        self._wav = wav
        self._on_notice = on_notice
        self._ready = anyio.Event()
        self._played: Callable[[str, int], Awaitable[None]]

    @asynccontextmanager
    async def attach(
        self, plugin: VoicePlugin, session_id: str | None = None
    ) -> AsyncIterator[Consumer]:
        """As `VoicePlugin.attach`. An existing file is replaced only once the session is ours."""
        with ExitStack() as closing:
            async with plugin.attach(self, session_id) as consumer:
                if self._wav:
                    closing.callback(self._wav.close)
                    await anyio.to_thread.run_sync(self._wav.begin)
                self._played = consumer.played
                self._ready.set()
                yield consumer

    async def send(self, frame: Frame) -> None:
        if isinstance(frame, Notice):
            self._on_notice(frame)
        elif isinstance(frame, Sentence) and self._wav:
            if frame.pcm is None:
                self.missed = True
                return
            await self._ready.wait()
            await anyio.to_thread.run_sync(self._wav.add, frame.pcm)
            await self._played(frame.utterance, frame.sentence)
