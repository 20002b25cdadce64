"""A voice's raw output as the one format that is played. All of it blocks."""

import io
from collections.abc import Iterable

import av
import numpy as np
import numpy.typing as npt

from voice_assistant.errors import VoiceError
from voice_assistant.speaking import SAMPLE_RATE

GAP_SECONDS = 0.15
"""Follows each sentence, so that the next does not run into it."""

_LEAD_SECONDS = 0.03  # Keeps the soft onset of an "f" or "th".
_AUDIBLE = 0.01  # Of the peak: -40 dB.


def from_samples(samples: npt.NDArray[np.float32], rate: int) -> bytes:
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = rate
    return _trimmed([frame])


def from_mp3(data: bytes) -> bytes:
    with av.open(io.BytesIO(data), "r", format="mp3") as container:
        return _trimmed(container.decode(audio=0))


def _trimmed(frames: Iterable[av.AudioFrame]) -> bytes:
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    parts = [out.to_ndarray()[0] for frame in (*frames, None) for out in resampler.resample(frame)]
    samples = np.concatenate([np.zeros(0, np.int16), *parts])
    levels = np.abs(samples, dtype=np.int32)
    audible = np.flatnonzero(levels > _AUDIBLE * levels.max(initial=0))
    if not audible.size:
        raise VoiceError("The voice gave only silence.")
    start = max(0, audible[0] - round(_LEAD_SECONDS * SAMPLE_RATE))
    end = audible[-1] + round(GAP_SECONDS * SAMPLE_RATE)
    return samples[start:end].astype("<i2").tobytes().ljust(2 * (end - start), b"\0")
