"""Audio files and PCM, as the samples that the speech models take."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from voice_assistant.errors import BadInputError
from voice_assistant.listening import LONGEST_UTTERANCE, SAMPLE_RATE

Samples = NDArray[np.float32]
"""Mono, at `SAMPLE_RATE`, from -1 to 1."""

# Playlist formats are left out, and no protocol is allowed: a file cannot make FFmpeg open another.
_ONLY_THIS_FILE = {
    "format_whitelist": "wav,w64,aiff,caf,flac,mp3,aac,mov,ogg,matroska",
    "protocol_whitelist": "none",
}
_LENGTH_IS_A_GUESS = ("mp3", "aac")


class _UnusableError(Exception):
    """Says what is wrong with a file, without its name."""


def from_pcm(pcm: bytes | bytearray) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def read_audio(path: str | Path) -> Samples:
    """The first audio track of a file. Raises `BadInputError` with the file's name and fault."""
    try:
        return _read(Path(path))
    except (_UnusableError, OSError) as error:
        fault = error.strerror if isinstance(error, OSError) else error
        name = str(path) if str(path).isprintable() else repr(str(path))
        raise BadInputError(f"Cannot read {name}: {fault}.") from error


def _read(path: Path) -> Samples:
    if not path.exists():
        raise _UnusableError("there is no such file")
    if not path.is_file():
        raise _UnusableError("it is a folder" if path.is_dir() else "it is not a regular file")
    if not path.stat().st_size:
        raise _UnusableError("the file is empty")
    with path.open("rb") as file:
        try:
            container = av.open(
                file, "r", container_options=_ONLY_THIS_FILE, metadata_errors="replace"
            )
        except (av.FFmpegError, OSError) as error:
            raise _UnusableError(
                "it is not WAV, FLAC, MP3, M4A, Ogg or WebM audio, or its header is damaged"
            ) from error
        with container:
            if not container.streams.audio:
                raise _UnusableError("it has no audio track")
            try:
                return _decode(container)
            except (av.FFmpegError, ValueError) as error:
                raise _UnusableError("the audio is damaged") from error


def _decode(container: InputContainer) -> Samples:
    pieces, count = [np.zeros(0, np.float32)], 0
    for frame in _resampled(container):
        pieces.append(frame.to_ndarray()[0].astype(np.float32, copy=False))
        count += frame.samples
        # The spare second is for the padding that codecs add.
        if count > (LONGEST_UTTERANCE + 1) * SAMPLE_RATE:
            raise _UnusableError(f"it is longer than {LONGEST_UTTERANCE // 60} minutes")
    samples = np.concatenate(pieces)
    if not np.isfinite(samples).all():
        raise _UnusableError("the audio is damaged")
    if count / SAMPLE_RATE < _declared_seconds(container) - 0.5:
        raise _UnusableError("the audio is damaged: it ends early")
    if not count:
        raise _UnusableError("its audio track is empty")
    return samples


def _resampled(container: InputContainer) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    for frame in container.decode(audio=0):
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _declared_seconds(container: InputContainer) -> float:
    stream = container.streams.audio[0]
    if container.format.name in _LENGTH_IS_A_GUESS or not (stream.duration and stream.time_base):
        return 0.0
    return float(stream.duration * stream.time_base)
