"""A judge of rewrites: what waits for its verdict, and what does not."""

import threading

import pytest

from voice_assistant.speaking import Audio
from voice_assistant.testing.clock import until

DETAIL = "The cart calls the pricing service."
REWRITE = "The pricing service is called by the cart."


class Rewriter:
    async def rewrite(self, report):
        yield REWRITE


class HeldJudge:
    def __init__(self):
        self.asked, self.released = threading.Event(), threading.Event()
        self.answer = 1.0

    def entailment(self, premise, hypothesis):
        self.asked.set()
        self.released.wait(30)
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


@pytest.fixture
async def judge(rig):
    judge = HeldJudge()
    await rig.start(parts={"rewriter": Rewriter(), "judge": judge})
    yield judge
    judge.released.set()


async def report(rig, judge, output="audio"):
    """Returns while the judge is thinking."""
    await rig.attach(output=output)
    await rig.delegate()
    await rig.agent.report("result", DETAIL)
    rig.agent.end()
    await until(judge.asked.is_set)


async def decide(rig, judge, answer):
    judge.answer = answer
    judge.released.set()
    await rig.settle()


async def test_the_voice_starts_during_the_check_and_nothing_is_logged_or_played(rig, judge):
    await report(rig, judge)
    await until(lambda: rig.tts.asked)
    assert not rig.speaker.heard and not any(s.sentences for s in rig.state.queue.values())
    await decide(rig, judge, 1.0)
    assert rig.speaker.heard == rig.tts.asked == [REWRITE]


@pytest.mark.parametrize(("answer", "verdict"), [(0.0, "rejected"), (OSError("No."), "failed")])
async def test_a_sentence_that_does_not_pass_is_never_played(rig, judge, answer, verdict):
    await report(rig, judge)
    await decide(rig, judge, answer)
    assert (rig.tts.asked, rig.speaker.heard) == ([REWRITE, DETAIL], [DETAIL])
    assert (await rig.log("voice/rewritten"))[0]["verdict"] == verdict


async def test_a_judge_that_hangs_is_given_up(rig, judge):
    await report(rig, judge)
    rig.clock.settle = lambda: until(lambda: True)
    await rig.clock.advance(10)
    await until(lambda: rig.speaker.heard)
    assert rig.speaker.heard == [DETAIL]
    assert "fact check gave no answer" in rig.speaker.notices[0].message


@pytest.mark.parametrize("output", ["text", "speech"])
async def test_the_voice_gets_nothing_for_a_transport_that_takes_no_audio(rig, judge, output):
    await report(rig, judge, output)
    await decide(rig, judge, 1.0)
    assert rig.speaker.heard == [REWRITE] and not rig.tts.asked


async def test_a_voice_that_fails_early_is_not_asked_again(rig, judge):
    rig.tts.broken = True
    await report(rig, judge)
    await decide(rig, judge, 1.0)
    assert rig.tts.asked == [REWRITE] and "403" in rig.speaker.notices[0].message


async def test_the_notice_of_audio_that_never_plays_is_still_given(rig, judge):
    notices = iter(["Another voice speaks instead."])

    async def synthesize(text):
        return Audio(bytes(480), next(notices, None))

    rig.tts.synthesize = synthesize
    await report(rig, judge)
    await decide(rig, judge, 0.0)
    assert [notice.message for notice in rig.speaker.notices] == ["Another voice speaks instead."]
