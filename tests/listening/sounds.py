"""Sounds that are not speech, as 16 kHz PCM."""

import re

import numpy as np


def noise(seconds, dbfs):
    samples = np.random.default_rng(0).normal(0, 10 ** (dbfs / 20), int(seconds * 16000))
    return (samples * 32767).astype("<i2").tobytes()


def cough():
    """300 ms of a voiced burst that dies away."""
    time = np.arange(4800) / 16000
    pulses = np.diff(np.floor(np.cumsum(120 * (1 - time)) / 16000), prepend=0)
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(0, 1, len(time)) + 15 * pulses)
    hertz = np.fft.rfftfreq(len(time), 1 / 16000)
    spectrum[(hertz < 200) | (hertz > 1500)] *= 0.05
    burst = np.fft.irfft(spectrum) * np.exp(-10 * time) * np.minimum(1, 100 * time)
    return (20000 * burst / abs(burst).max()).astype("<i2").tobytes()


def plain(text):
    return " ".join(re.findall(r"\w+", text.lower()))
