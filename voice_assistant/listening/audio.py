"""Audio files and PCM, as the samples that the speech models take."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from voice_assistant.errors import BadInputError
from voice_assistant.listening import LONGEST_UTTERANCE, SAMPLE_RATE

Samples = NDArray[np.float32]
"""Mono, at `SAMPLE_RATE`, from -1 to 1."""

# Playlist formats are left out, and no protocol is allowed: a file cannot make FFmpeg open another.
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told not to.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_ONLY_THIS_FILE = {
    "format_whitelist": "wav,w64,aiff,caf,flac,mp3,aac,mov,ogg,matroska",
    "protocol_whitelist": "none",
}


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
        if _is_cut_wav(file.peek(8), path.stat().st_size):
            raise _UnusableError("the audio is damaged: it ends early")
        try:
            container = av.open(file, "r", container_options=_ONLY_THIS_FILE, **_ANY_TAGS)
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
    for packet in container.demux(container.streams.audio[0]):
        # MP3 files that were joined end to end have a tag in the middle.
        if container.format.name != "mp3" or not bytes(packet).startswith((b"ID3", b"TAG")):
            for frame in packet.decode():
                yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _declared_seconds(container: InputContainer) -> float:
    """The length that the file states, or 0 where FFmpeg only guesses it from the bit rate."""
    stream, kind = container.streams.audio[0], container.format.name
    # The header that gives an MP3's length also gives its start.
    if kind == "aac" or (kind == "mp3" and not stream.start_time):
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1 and (container.start_time or 0) <= 0:
        return container.duration / av.time_base
    return 0.0


def _is_cut_wav(head: bytes, size: int) -> bool:
    """FFmpeg hides this. A recorder that could not know the length states a huge one."""
    stated = int.from_bytes(head[4:8], "little")
    return head.startswith(b"RIFF") and size + 1024 < stated < 0x7F00_0000
