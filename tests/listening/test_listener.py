import asyncio
import threading

import anyio
import numpy as np
import pytest

from tests.listening.sounds import cough, noise, plain
from tests.speech import silence, speak, transcriber
from voice_assistant.errors import BadInputError
from voice_assistant.listening import listener as listener_module
from voice_assistant.listening.activity import VoiceActivity
from voice_assistant.listening.listener import Listener
from voice_assistant.listening.vocabulary import Vocabulary
from voice_assistant.listening.whisper import Transcriber
from voice_assistant.testing.clock import settle, until

REQUEST, FRAGMENT, REST = "Open the window.", "Delete the files in", "the build folder only."


class Ear:
    def __init__(self):
        self.turns, self.partials, self.notices, self.silences = [], [], [], []

    def speech_started(self):
        self.turns.append("started")

    def speech_partial(self, text):
        self.partials.append(plain(text))

    async def speech_ended(self, text, *, hands_free, silence=0.0, audio=b""):
        self.turns.append(("said" if hands_free else "keyed", plain(text)))
        self.silences.append(silence)

    async def keep_draft(self, text):
        self.turns.append(("draft", plain(text)))

    def notify(self, code, message):
        self.notices.append(code)


class Held(Transcriber):
    """The real model, whose final transcripts wait until the test lets them go."""

    def __init__(self):
        super().__init__()
        self._whisper = transcriber()._loaded()
        self.go, self.lengths = threading.Event(), []

    def transcribe(self, samples, **options):
        self.lengths.append(len(samples) / 16000)
        self.go.wait(30)
        return super().transcribe(samples, **options)


def turn(kind, text):
    return ["started", (kind, plain(text))]


@pytest.fixture
def ear():
    return Ear()


@pytest.fixture
def listen(ear, clock):
    return lambda model=None, **options: Listener(
        model or transcriber(), ear, clock=clock, **options
    )


@pytest.fixture
def held():
    model = Held()
    yield model
    model.go.set()


@pytest.mark.parametrize("size", [333, 640, 10**6])
async def test_chunks_of_any_size_give_the_same_whole_words(listen, ear, size):
    pcm = silence(0.5) + speak(REQUEST) + silence(1)
    async with listen() as listener:
        for at in range(0, len(pcm), size):
            await listener.feed(pcm[at : at + size])
    assert ear.turns == turn("said", REQUEST)


async def test_onset_is_told_within_150_ms_of_audio_even_after_a_long_quiet(listen, ear):
    room = noise(2.2, -55)
    async with listen() as listener:
        for pcm in (room, speak(FRAGMENT)[: 2 * 2400]):
            assert ear.turns == []
            for at in range(0, len(pcm), 640):
                await listener.feed(pcm[at : at + 640])
            await settle()
        assert ear.turns == ["started"]


async def test_a_finished_sentence_ends_in_a_short_silence(listen, ear):
    async with listen() as listener:
        await listener.feed(speak(REQUEST) + silence(0.3))
        await until(lambda: ear.silences)
    assert ear.turns == turn("said", REQUEST)
    assert 0.19 <= ear.silences[0] < 0.5


async def test_a_pause_to_think_does_not_end_the_turn(listen, ear):
    async with listen() as listener:
        await listener.feed(speak(FRAGMENT) + silence(1.4))
        await until(lambda: plain(FRAGMENT) in map(plain, ear.partials))
        assert ear.turns == ["started"]
        await listener.feed(speak(REST) + silence(1))
    assert ear.turns == turn("said", f"{FRAGMENT} {REST}")


async def test_a_turn_that_trails_off_ends_after_the_longest_pause(listen, ear):
    async with listen() as listener:
        await listener.feed(speak(FRAGMENT) + silence(2.7))
    assert ear.turns == turn("said", FRAGMENT)
    assert 2.5 <= ear.silences[0] < 3


async def test_a_burst_is_told_in_order_and_silence_stops_at_the_next_speech(listen, ear):
    async with listen() as listener:
        await listener.feed(speak(REQUEST) + silence(1) + speak("Thank you.") + silence(1))
    assert ear.turns == turn("said", REQUEST) + turn("said", "Thank you.")
    assert ear.silences[0] < 1.4


@pytest.mark.parametrize("sound", [silence(3), noise(3, -55), noise(3, -25), cough()], ids=range(4))
async def test_silence_noise_and_a_cough_make_no_words(listen, ear, sound):
    async with listen() as listener:
        await listener.feed(silence(0.5) + sound + silence(1))
    assert ear.turns == []


async def test_a_180_ms_no_counts(listen, ear):
    word = np.frombuffer(speak("No."), "<i2")
    loudest = np.convolve(word.astype(float) ** 2, np.ones(2880), "valid").argmax()
    async with listen() as listener:
        await listener.feed(silence(1) + word[loudest : loudest + 2880].tobytes() + silence(1))
    assert ear.turns == turn("said", "no")


async def test_partials_appear_during_speech(listen, ear):
    pcm = speak(f"{FRAGMENT} {REST}")
    async with listen() as listener:
        await listener.feed(pcm[:36000])
        await until(lambda: ear.partials)
        assert ear.turns == ["started"]
        await listener.feed(pcm[36000:-12000])
        await until(lambda: len(ear.partials) > 1)
    assert ear.partials[0].startswith("delete the")
    assert ear.partials[1].startswith("delete the files in the build")


async def test_the_key_alone_ends_its_turn_and_hands_free_follows(listen, ear):
    async with listen() as listener:
        await listener.talk("down")
        await listener.feed(speak(REQUEST) + silence(2.8) + speak("Thank you."))
        await listener.talk("down")
        await listener.talk("up")
        await listener.talk("up")
        await listener.feed(silence(0.3) + speak("Yes.") + silence(1))
    assert ear.turns == turn("keyed", f"{REQUEST} Thank you.") + turn("said", "yes")


async def test_the_key_takes_over_speech_that_has_begun(listen, ear):
    async with listen() as listener:
        await listener.feed(speak(REQUEST)[:10001])
        await listener.talk("down")
        await listener.feed(speak(REQUEST)[10001:] + silence(1))
        await listener.talk("up")
    assert ear.turns == turn("keyed", REQUEST)


async def test_cancel_discards_the_turn_and_the_rest_of_its_sentence(listen, ear):
    pcm = speak(f"{FRAGMENT} {REST}")
    async with listen() as listener:
        await listener.talk("down")
        await listener.feed(pcm[:20000])
        await listener.talk("cancel")
        await listener.feed(pcm[20000:] + silence(1) + speak(REQUEST) + silence(1))
    assert ear.turns == turn("draft", "") + turn("said", REQUEST)


@pytest.mark.parametrize(
    ("keyed", "words", "pause"), [(False, REQUEST, 0), (False, FRAGMENT, 1), (True, REQUEST, 1)]
)
async def test_a_turn_that_is_cut_is_a_draft(listen, ear, keyed, words, pause):
    async with listen() as listener:
        if keyed:
            await listener.talk("down")
        await listener.feed(speak(words)[:-4000] + silence(pause))  # Piper ends with a pause.
        await listener.talk("draft")
        await until(lambda: len(ear.turns) == 2)
        await listener.talk("up")
    assert ear.turns == turn("draft", words)


@pytest.mark.parametrize("ending", ["draft", "cancel", "disconnect"])
async def test_a_cut_is_told_also_when_it_has_no_words(listen, ear, ending):
    async with listen() as listener:
        await listener.talk("down")
        if ending != "disconnect":
            await listener.talk(ending)
            await until(lambda: len(ear.turns) == 2)
    assert ear.turns == turn("draft", "")


async def test_a_mute_after_a_finished_sentence_and_its_pause_is_no_cut(listen, ear, held):
    async with listen(held) as listener:
        await listener.feed(speak(REQUEST) + silence(0.3))
        await listener.talk("draft")
        await until(lambda: held.lengths)
        held.go.set()
        await until(lambda: ear.silences)
        await listener.talk("draft")
    assert ear.turns == turn("said", REQUEST)


@pytest.mark.parametrize(
    ("cut", "wait", "pause", "kind"),
    [
        ("draft", 0, 0, "draft"),
        ("draft", 0, 1, "said"),
        ("draft", 2, 0, "said"),
        ("no audio", 60, 0, "draft"),
        ("no audio", 0, 1, "said"),
    ],
)
async def test_the_rest_of_a_cut_sentence_is_not_run(listen, ear, clock, cut, wait, pause, kind):
    async with listen() as listener:
        await listener.feed(speak(FRAGMENT))
        await (listener.talk(cut) if cut == "draft" else clock.advance(2.5))
        await until(lambda: len(ear.turns) == 2)
        await clock.advance(wait)
        await listener.feed(silence(pause) + speak(REQUEST) + silence(1))
        await listener.feed(speak("Thank you.") + silence(1))
    assert ear.turns == turn("draft", FRAGMENT) + turn(kind, REQUEST) + turn("said", "Thank you.")


async def test_no_model_loads_without_audio(listen, ear):
    async with listen(Transcriber("/no/such/model")) as listener:
        await listener.talk("down")
        await listener.talk("up")
        with pytest.raises(BadInputError, match="sideways"):
            await listener.talk("sideways")
    assert (ear.turns, ear.notices) == (turn("keyed", ""), [])


async def test_a_model_that_fails_is_told_once_and_every_turn_ends(listen, ear):
    async with listen(Transcriber("/no/such/model")) as listener:
        await listener.feed(2 * (speak(REQUEST) + silence(1)))
    assert (ear.turns, ear.notices) == (2 * turn("draft", ""), ["recognition_failed"])


async def test_a_fault_in_the_ear_does_not_stop_the_listener(listen, ear):
    async def refuse(text, **_):
        del ear.speech_ended
        raise OSError("disk full")

    ear.speech_ended = refuse
    async with listen() as listener:
        await listener.feed(2 * (speak(REQUEST) + silence(1)))
    assert (ear.turns, ear.notices) == (["started", *turn("said", REQUEST)], ["listening_failed"])


@pytest.mark.parametrize(("keyed", "seconds"), [(False, 2.5), (True, 30)])
async def test_a_client_that_stops_sending_has_a_deadline(listen, ear, clock, keyed, seconds):
    async with listen() as listener:
        if keyed:
            await listener.talk("down")
        await listener.feed(speak(FRAGMENT))
        await clock.advance(seconds - 0.5)
        assert ear.turns == ["started"]
        await clock.advance(0.5)
        await until(lambda: len(ear.turns) == 2)
    assert ear.turns == turn("draft", FRAGMENT)


async def test_a_disconnect_keeps_a_draft_even_under_cancellation(listen, ear):
    with anyio.CancelScope() as scope:
        async with listen() as listener:
            await listener.feed(speak(FRAGMENT))
            scope.cancel()
            await anyio.sleep_forever()
    assert ear.turns == turn("draft", FRAGMENT)
    await settle()
    assert not [task for task in asyncio.all_tasks() if "listening" in repr(task.get_coro())]


async def test_closing_keeps_the_last_partial_when_recognition_hangs(listen, ear, clock, held):
    async def talk_and_leave():
        async with listen(held) as listener:
            await listener.feed(speak(FRAGMENT)[:36000])
            await until(lambda: ear.partials)

    async with anyio.create_task_group() as group:
        group.start_soon(talk_and_leave)
        await until(lambda: held.lengths)
        await clock.advance(15)
    assert ear.turns == turn("draft", ear.partials[-1])


async def test_recognition_that_hangs_ends_the_turn(listen, ear, clock, held):
    async with listen(held) as listener:
        await listener.feed(speak(REQUEST) + silence(1))
        await until(lambda: held.lengths)
        await clock.advance(130)
        assert (ear.turns, ear.notices) == (turn("draft", ""), ["recognition_failed"])


async def test_the_backlog_is_bounded(listen, ear, held, monkeypatch):
    monkeypatch.setattr(listener_module, "_MOST_BACKLOG", 300)
    async with listen(held) as listener:
        await listener.feed(speak(REQUEST) + silence(40))
        assert len(listener._backlog) <= 300
        held.go.set()
    assert (ear.turns, ear.notices) == (turn("said", REQUEST), ["audio_dropped"])


async def test_an_overlong_utterance_is_a_draft_and_its_rest_is_not_run(listen, ear):
    async with listen(longest_utterance=1) as listener:
        await listener.feed(speak(f"{FRAGMENT} {REST}") + silence(1))
    [_, (kind, text)] = ear.turns
    assert (kind, text[:10], ear.notices) == ("draft", "delete the", ["utterance_too_long"])


async def test_a_long_turn_is_read_in_pieces_so_that_its_end_is_quick(listen, ear, held):
    held.go.set()
    async with listen(held) as listener:
        await listener.talk("down")
        await listener.feed(speak(REQUEST) + silence(12) + speak("Thank you."))
        await listener.talk("up")
        await until(lambda: ear.silences)
        await listener.talk("down")
        await listener.feed(speak(REQUEST) + silence(12) + speak("Thank you.") + silence(0.5))
        await listener.feed(speak("Yes."))
        await listener.talk("up")
    assert ear.turns[1] == ("keyed", plain(f"{REQUEST} Thank you."))
    assert ear.turns[3] == ("keyed", plain(f"{REQUEST} Thank you. Yes."))
    assert sum(held.lengths) < 2 * 16


async def test_steady_silence_is_scored_in_batches_and_not_kept(listen, monkeypatch):
    calls, score = [], VoiceActivity.score
    monkeypatch.setattr(VoiceActivity, "score", lambda *given: calls.append(1) or score(*given))
    room = noise(10, -55)
    async with listen() as listener:
        for at in range(0, len(room), 640):
            await listener.feed(room[at : at + 640])
        await settle()
        assert not listener._backlog
    assert len(calls) < 50


async def test_corrections_apply_to_speech(listen, ear, tmp_path):
    vocabulary = Vocabulary(tmp_path, tmp_path / "corrections.json")
    vocabulary.save_correction("window", "Windsor")
    async with listen(vocabulary=vocabulary) as listener:
        await listener.feed(speak(REQUEST) + silence(1))
    assert ear.turns == turn("said", "open the windsor")


async def test_a_damaged_corrections_file_costs_no_speech(listen, ear, tmp_path):
    (tmp_path / "corrections.json").write_text("{")
    async with listen(vocabulary=Vocabulary(tmp_path, tmp_path / "corrections.json")) as listener:
        await listener.feed(speak(REQUEST) + silence(1))
    assert (ear.turns, ear.notices) == (turn("said", REQUEST), ["vocabulary_failed"])
