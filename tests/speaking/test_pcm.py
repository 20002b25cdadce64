import numpy as np
import pytest

from voice_assistant.errors import BadInputError
from voice_assistant.speaking import SAMPLE_RATE
from voice_assistant.speaking.pcm import at_speed, at_volume


def tone(level):
    wave = level * 32767 * np.sin(2 * np.pi * 220 * np.arange(SAMPLE_RATE) / SAMPLE_RATE)
    return wave.astype("<i2").tobytes()


def samples(pcm):
    return np.frombuffer(pcm, "<i2").astype(float)


@pytest.mark.parametrize("factor", [0, 0.5, 1, 2])
def test_volume_scales_what_fits(factor):
    assert np.allclose(samples(at_volume(tone(0.2), factor)), samples(tone(0.2)) * factor, atol=1)


def test_loud_speech_gets_louder_and_never_reaches_full_scale():
    before, after = samples(tone(0.9)), samples(at_volume(tone(0.9), 2))
    assert after.std() > 1.25 * before.std()
    assert np.abs(after).max() < 32767
    assert (np.sign(after) == np.sign(before)).all()


@pytest.mark.parametrize("factor", [0.5, 0.8, 1, 1.25, 2])
def test_speed_changes_the_length_and_keeps_the_pitch(factor):
    changed = samples(at_speed(tone(0.5), factor))
    assert len(changed) == round(SAMPLE_RATE / factor)
    pitch = np.abs(np.fft.rfft(changed)).argmax() * SAMPLE_RATE / len(changed)
    assert pitch == pytest.approx(220, abs=3)


@pytest.mark.parametrize("change", [at_speed, at_volume])
def test_no_audio_stays_none_and_a_bad_factor_is_named(change):
    assert change(b"", 1.5) == b""
    for factor in (-1, float("nan")):
        with pytest.raises(BadInputError, match=str(factor)):
            change(tone(0.5), factor)
