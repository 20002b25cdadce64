"""What counts as heard, and what happens when the user talks over it."""

import pytest

from voice_assistant import Sentence, Transcript
from voice_assistant.speaking import SAMPLE_RATE, Audio

FOUR = "One thing. Two things. Three things. Four things."


@pytest.fixture
async def speaker(rig):
    """A report of four sentences, of which the first has been heard."""
    await rig.attach(manual=True)
    await rig.delegate()
    await rig.agent.report("warning", FOUR)
    await rig.speaker.play(1)
    return rig.speaker


async def ends(rig):
    return [end for end in await rig.log("voice/utterance-end") if end["role"] == "assistant"]


async def test_speech_runs_one_sentence_ahead_and_completes_only_when_all_is_heard(rig, speaker):
    assert rig.tts.asked == ["One thing.", "Two things.", "Three things."]
    await speaker.play(2)
    assert await ends(rig) == []
    await speaker.play()
    assert [(end["state"], end["text"]) for end in await ends(rig)] == [("completed", FOUR)]
    assert [heard["sentence"] for heard in await rig.log("voice/sentence-heard")] == [0, 1, 2, 3]


async def test_acknowledgements_of_what_was_not_sent_or_is_not_next_are_ignored(rig, speaker):
    utterance = speaker.unplayed[0].utterance
    for key, sentence in [
        (utterance, 0),
        (utterance, 2),
        (utterance, 3),
        ("x", 1),
        (utterance, -1),
    ]:
        await rig.voice.played(key, sentence)
    assert len(await rig.log("voice/sentence-heard")) == 1


async def test_a_client_without_audio_has_it_displayed_and_needs_no_voice(rig):
    await rig.attach(output="text")
    await rig.type("Run the tests.")
    assert [end["state"] for end in await ends(rig)] == ["displayed"]
    assert rig.tts.asked == await rig.log("voice/sentence-heard") == []


@pytest.mark.parametrize("noise", ["Mhm.", "Okay.", "", "two things three things"])
async def test_a_backchannel_a_cough_or_an_echo_only_pauses(rig, speaker, noise):
    await rig.speak(noise, hands_free=True)
    assert speaker.commands == ["pause", "resume"]
    await speaker.play()
    assert " ".join(speaker.heard) == FOUR
    assert await rig.log("voice/routed") == []


async def test_real_words_cut_the_report_which_resumes_after_their_answer(rig, speaker):
    late = speaker.unplayed[0]
    await rig.speak("How's it going?")
    await rig.voice.played(late.utterance, late.sentence)
    cut = (await ends(rig))[0]
    assert (cut["state"], cut["text"]) == ("interrupted", "One thing.")
    assert cut["unheard"] == "Two things. Three things. Four things."
    assert speaker.commands == ["pause", "flush", "resume"]
    await speaker.play()
    assert speaker.heard[1].startswith("Still working")
    assert speaker.heard[-3:] == ["Two things.", "Three things.", "Four things."]
    assert rig.agent.turn is not None


async def test_the_router_and_then_the_agent_are_told_where_the_cut_fell(rig):
    requests = []

    class Router:
        async def route(self, request):
            requests.append(request)
            raise RuntimeError("Only listening.")

    await rig.start(parts={"router": Router()})
    await rig.attach(manual=True)
    await rig.delegate()
    await rig.agent.report("warning", FOUR)
    await rig.speaker.play(1)
    await rig.speak("Use the other file instead.")
    assert (requests[0].history[-1].text, requests[0].history[-1].cut) == ("One thing.", True)
    (steer,) = await rig.agent.claim()
    assert "heard only this: One thing.</interruption>" in steer.text


async def test_be_quiet_parks_the_queue_until_go_on_while_new_reports_play(rig, speaker):
    await rig.agent.report("error", "Queued behind.")
    await rig.speak("Be quiet.")
    await rig.agent.report("warning", "Brand new.")
    await speaker.play()
    await rig.speak("Good morning.")
    await speaker.play()
    assert speaker.heard[:2] == ["One thing.", "Brand new."]
    assert "Two things." not in speaker.heard
    await rig.speak("Go on.")
    await speaker.play()
    assert speaker.heard[-4:] == ["Two things.", "Three things.", "Four things.", "Queued behind."]


async def test_a_result_cut_before_its_first_word_is_spoken_on_go_on(rig):
    await rig.attach(manual=True)
    await rig.delegate()
    await rig.agent.finish("3 tests failed.")
    await rig.speak("Stop.")
    await rig.speak("Go on.")
    await rig.speaker.play()
    assert rig.speaker.heard == ["3 tests failed."]
    assert len(rig.received) == 1


async def test_say_that_again_starts_the_message_over(rig, speaker):
    await rig.speak("Say that again.")
    await speaker.play()
    await rig.speak("Say that again.")
    await speaker.play()
    assert " ".join(speaker.heard) == f"One thing. {FOUR} {FOUR}"


async def test_a_typed_request_is_answered_between_sentences_without_a_cut(rig, speaker):
    await rig.type("Also update the changelog.")
    await speaker.play()
    assert speaker.heard[2:] == ["Three things.", "Got it.", "Four things."]
    assert speaker.commands == []


async def test_nothing_plays_while_the_user_speaks_and_their_answer_goes_first(rig):
    await rig.attach()
    await rig.delegate()
    rig.voice.speech_started()
    rig.voice.speech_partial("also")
    await rig.agent.report("warning", "Careful.")
    assert rig.speaker.heard == []
    await rig.end_speech("Also run the linter.")
    assert rig.speaker.heard == ["Got it.", "Careful."]
    assert Transcript("also", final=False) in rig.speaker.frames
    assert "'also'" not in str(await rig.log())


@pytest.mark.parametrize("ending", ["empty", "draft", "disconnect", "error"])
async def test_every_ending_of_the_users_turn_lifts_the_hold(rig, ending):
    await rig.attach()
    await rig.delegate()
    rig.voice.speech_started()
    await rig.agent.report("warning", "Careful.")
    if ending == "empty":
        await rig.end_speech("")
    elif ending == "draft":
        await rig.voice.keep_draft("delete the")
    elif ending == "disconnect":
        await rig.attach()
    else:
        rig.store.full, rig.speaker.manual = True, True
        await rig.end_speech("Hello.")
    await rig.settle()
    assert [f.text for f in rig.speaker.frames if isinstance(f, Sentence)] == ["Careful."]


async def test_sessions_on_one_device_speak_one_at_a_time(rig):
    first = await rig.attach("one", manual=True, device="desk")
    await rig.type("Can you hear me?")
    second = await rig.attach("two", manual=True, device="desk")
    await rig.type("Can you hear me?")
    assert (bool(first.unplayed), second.unplayed) == (True, [])
    await first.play()
    assert second.unplayed


async def test_an_unacknowledged_sentence_frees_the_floor_and_stays_unheard(rig, speaker, clock):
    await rig.agent.report("error", "Next.")
    await clock.advance(30.9)
    assert speaker.commands == []
    await clock.advance(0.2)
    assert [frame.text for frame in speaker.unplayed] == ["Next."]
    await speaker.play()
    await rig.attach()
    assert rig.speaker.heard == ["Two things.", "Three things.", "Four things."]


async def test_a_long_pause_for_the_user_is_no_stall(rig, speaker, clock):
    rig.voice.speech_started()
    await clock.advance(100)
    await rig.end_speech("")
    await speaker.play()
    assert " ".join(speaker.heard) == FOUR


async def test_with_no_voice_left_text_is_shown_once_noticed_and_the_report_stays_unheard(rig):
    await rig.attach()
    rig.tts.broken = True
    await rig.type("Run the tests.")
    await rig.agent.finish("All 3 pass.")
    await rig.voice.settled()
    shown = [(f.text, f.pcm) for f in rig.speaker.frames if isinstance(f, Sentence)]
    assert shown == [("On it.", None), ("All 3 pass.", None)]
    assert ["403" in notice.message for notice in rig.speaker.notices] == [True]
    assert (await rig.statuses())[-1] == "completed"
    rig.tts.broken = False
    await rig.attach()
    assert rig.speaker.heard == ["All 3 pass."]


async def test_more_is_made_ahead_behind_sentences_too_short_to_cover_the_next(rig):
    class Brisk:
        async def synthesize(self, text):
            return Audio(bytes(2 * SAMPLE_RATE * len(text) // 10))

    await rig.start(parts={"voice": Brisk()})
    speaker = await rig.attach(manual=True)
    await rig.begin(rig.voice.say("It is built. Good. That took a long while. The end."))
    assert [frame.sentence for frame in speaker.unplayed] == [0, 1, 2]


async def test_a_half_written_message_waits_for_its_next_sentence_after_an_answer(rig):
    await rig.start(mode="speech-shell")
    speaker = await rig.attach()
    await rig.delegate()
    rig.agent.turn.stream("This is the first. And")
    await rig.settle()
    await rig.type("status")
    rig.agent.turn.stream(" the second.")
    await rig.agent.finish()
    assert (speaker.heard[0], speaker.heard[-1]) == ("This is the first.", "And the second.")
