"""Real speech for tests: Piper says it, Whisper hears it."""

from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest

from voice_assistant.listening.audio import read_audio
from voice_assistant.listening.whisper import Transcriber
from voice_assistant.util.downloads import fetch

JOHN = "en/en_US/john/medium/en_US-john-medium"
_CODECS = {
    ".wav": "pcm_s16le",
    ".flac": "flac",
    ".mp3": "libmp3lame",
    ".m4a": "aac",
    ".ogg": "libopus",
    ".webm": "libopus",
}


@cache
def transcriber():
    """The default model, loaded once for all tests."""
    return Transcriber()


@cache
def speak(text, rate=16000, voice=JOHN):
    """16-bit mono PCM of `text`, the same on every call."""
    piper = pytest.importorskip("piper")
    steady = piper.SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.7)
    chunks = list(_voice(voice).synthesize(text, steady))
    frame = _frame(b"".join(chunk.audio_int16_bytes for chunk in chunks), chunks[0].sample_rate)
    resampler = av.AudioResampler("s16", "mono", rate)
    frames = [*resampler.resample(frame), *resampler.resample(None)]
    return b"".join(frame.to_ndarray().tobytes() for frame in frames)


def silence(seconds, rate=16000):
    return bytes(2 * round(seconds * rate))


def write_audio(path, pcm, rate=16000, *, layout="mono"):
    """Save mono `pcm` in the format that the suffix names, and return the path."""
    path = Path(path)
    codec = _CODECS[path.suffix]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 48000 if codec == "libopus" else rate, layout=layout)
        container.mux(stream.encode(_frame(pcm, rate)))
        container.mux(stream.encode(None))
    return path


def hear(path):
    """The words in an audio file."""
    return transcriber().transcribe(read_audio(path))


@cache
def _voice(name):
    model, config = (fetch("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
    return pytest.importorskip("piper").PiperVoice.load(model, config)


def _frame(pcm, rate):
    frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], "s16", "mono")
    frame.sample_rate, frame.pts = rate, 0
    return frame
