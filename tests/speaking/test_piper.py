import asyncio
import re

import numpy as np
import pytest

from tests.speech import JOHN, hear, write_audio
from voice_assistant.errors import VoiceError
from voice_assistant.speaking import SAMPLE_RATE
from voice_assistant.speaking.pcm import GAP_SECONDS
from voice_assistant.speaking.piper import PiperVoice
from voice_assistant.speaking.speakable import speakable
from voice_assistant.speaking.spelling import spelled
from voice_assistant.util.downloads import fetch

pytest.importorskip("piper")

NUMBERS = {"one": "1", "two": "2", "three": "3", "four": "4", "eight": "8"}


@pytest.fixture(scope="module")
def voice():
    return PiperVoice()


@pytest.mark.parametrize(
    "text",
    [
        "41 passed, 2 failed.",
        "8 failed, 2 passed.",
        "3 tests passed and 1 failed: test_total_with_discount.",
    ],
)
async def test_counts_are_heard_as_written(voice, text, tmp_path):
    audio = await voice.synthesize(text)
    heard = hear(write_audio(tmp_path / "reply.wav", audio.pcm, SAMPLE_RATE)).lower()
    digits = re.sub(r"[a-z]+", lambda word: NUMBERS.get(word[0], " "), heard)
    assert re.findall(r"\d+", digits) == re.findall(r"\d+", text)
    assert "failed" in heard


async def heard_of(voice, text, path):
    pcm = b"".join([(await voice.synthesize(sentence)).pcm for sentence in speakable(text)])
    return hear(write_audio(path / "reply.wav", pcm, SAMPLE_RATE)).lower()


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (
            "<think>Maybe.</think>\n- ✅ Unit tests\n- ❌ Login tests\n- ☐ Release\n\n"
            "The limit is ~~80~~ 90. It takes <5 ms, covers >90% and needs python>=3.11.",
            r"^(passed|past)\W+unit tests\W+failed\W+log.?in tests\W+not done\W+release\W+"
            r"the limit is 90.*under (5|five) milliseconds.*over 90.*3\.11 or later",
        ),
        (
            "It cost $12.50. It began at 8:00 on 2027-03-09. The build took 3m 20s. "
            "The rest needs 2-3 hrs. Coverage went 71%→84%.",
            r"\$12\.50.*(8|eight) o.clock.*march 9.*2027.*(3|three) minutes,? 20 seconds"
            r".*(2|two)( to |-)(3|three) hours.*71% to 84%",
        ),
    ],
)
async def test_marks_and_figures_are_heard_with_their_meaning(voice, text, meaning, tmp_path):
    assert re.search(meaning, await heard_of(voice, text, tmp_path))


async def test_a_spelled_name_is_heard_with_its_capitals_and_separators(voice, tmp_path):
    heard = await heard_of(voice, spelled("My_app/a-2.js", "en"), tmp_path)
    letters = re.sub(r"[^a-z0-9]", "", heard).replace("two", "2")
    assert letters == "capitalmyunderscoreappslashadash2dotjs"


async def test_a_sentence_sounds_the_same_every_time_even_side_by_side(voice):
    first, second = await asyncio.gather(voice.synthesize("On it."), voice.synthesize("On it."))
    assert first == second


async def test_dead_air_is_trimmed_to_a_short_gap(voice):
    levels = np.abs(np.frombuffer((await voice.synthesize("On it.")).pcm, "<i2").astype(int))
    audible = np.flatnonzero(levels > levels.max() / 100)
    assert audible[0] / SAMPLE_RATE < 0.04
    assert (len(levels) - audible[-1]) / SAMPLE_RATE == pytest.approx(GAP_SECONDS, abs=0.01)


async def test_double_brackets_are_not_read_as_phonemes(voice):
    assert await voice.synthesize("Use [[x]] now.") == await voice.synthesize("Use x now.")


async def test_a_model_file_speaks_at_the_chosen_speed():
    model, _ = (fetch("rhasspy/piper-voices", JOHN + end) for end in (".onnx", ".onnx.json"))
    slow, fast = [
        await PiperVoice(str(model), speed=speed).synthesize("The build has finished.")
        for speed in (0.7, 1.5)
    ]
    assert fast.seconds < 0.8 * slow.seconds


async def test_offline_a_missing_model_is_named_and_not_fetched():
    with pytest.raises(VoiceError, match="not downloaded"):
        await PiperVoice("en_US-nobody-low", offline=True).synthesize("Hello.")
