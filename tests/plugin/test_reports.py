"""What an agent reports, and the words in which it reaches the user."""

import asyncio

import pytest

from host_shim.api import ToolRefusedError
from voice_assistant.errors import ModelError

DETAIL = "Ran `pytest -q`: 41 passed, 2 failed. I did not change any code."


class FedRewriter:
    """Yields what the test puts in: text, an exception, or None for the end."""

    def __init__(self):
        self.reports = []
        self.pieces = asyncio.Queue()

    async def rewrite(self, report):
        self.reports.append(report)
        while (piece := await self.pieces.get()) is not None:
            if isinstance(piece, Exception):
                raise piece
            yield piece


@pytest.fixture
async def feed(rig):
    rewriter = FedRewriter()
    await rig.start(parts={"rewriter": rewriter})
    await rig.attach()

    async def feed(*pieces):
        for piece in pieces:
            rewriter.pieces.put_nowait(piece)
        await rig.settle()

    feed.reports = rewriter.reports
    return feed


async def test_the_tool_and_its_guidance_last_as_long_as_the_task(rig):
    await rig.attach()
    await rig.delegate()
    tool = rig.agent.context.tools["send_voice_message"]
    assert set(tool.parameters["properties"]) == {"type", "detail"}
    assert "send_voice_message" in tool.guidance
    await rig.agent.finish("Done.")
    assert not rig.agent.context.tools
    with pytest.raises(ToolRefusedError, match="No task is active"):
        await tool.run({"type": "progress", "detail": "Late."})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"type": "song", "detail": "La."}, "type"),
        ({"type": "result"}, "detail"),
        ({"type": "result", "detail": " "}, "empty"),
        ({"type": "result", "detail": "Hi.", "speech": "Hi."}, "speech"),
    ],
)
async def test_a_malformed_report_is_refused_with_its_cause(rig, arguments, cause):
    await rig.attach()
    await rig.delegate()
    with pytest.raises(ToolRefusedError, match=cause):
        await rig.agent.turn.call_tool("send_voice_message", arguments)
    assert (await rig.agent.report("result", "Fine."))["delivery"] == "held_until_turn_end"


async def test_stage_reports_repeat_and_a_result_waits_for_its_turn_to_succeed(rig):
    await rig.attach()
    await rig.delegate()
    assert (await rig.agent.report("progress", "One."))["delivery"] == "queued"
    await rig.agent.report("progress", "Two.")
    held = await rig.agent.report("result", "Three.")
    with pytest.raises(ToolRefusedError, match="already"):
        await rig.agent.report("result", "Again.")
    assert rig.speaker.heard == ["One.", "Two."]
    await rig.agent.finish(text="Some closing words.")
    assert rig.speaker.heard == ["One.", "Two.", "Three."]
    assert (await rig.log("voice/task-observation"))[-1]["utteranceId"] == held["message_id"]


async def test_a_later_update_allows_one_more_result(rig):
    await rig.attach()
    task = await rig.delegate()
    await rig.agent.report("result", "First.")
    await rig.voice.send_task_message(task, "More.")
    await rig.agent.claim()
    await rig.agent.report("result", "Second.")
    with pytest.raises(ToolRefusedError):
        await rig.agent.report("result", "Third.")
    await rig.agent.finish()
    assert rig.speaker.heard == ["First.", "Second."]


async def test_a_question_waits_and_its_reply_opens_the_next_turn(rig):
    await rig.attach()
    task = await rig.delegate()
    await rig.agent.report("question", "Drop it or archive it?")
    await rig.agent.finish(text="I asked the user.")
    await rig.voice.settled()
    assert rig.state.tasks[task].status == "waiting-user"
    assert (await rig.type("Archive it.")).action == "update"
    assert (len(rig.puppets), rig.agent.turn.number) == (1, 1)
    await rig.agent.finish("Archived.")
    assert rig.speaker.heard == ["Drop it or archive it?", "Got it.", "Archived."]


async def test_a_task_that_waits_for_an_answer_is_cancelled_at_once(rig):
    await rig.attach()
    task = await rig.delegate()
    await rig.agent.report("question", "Which?")
    await rig.agent.finish()
    await rig.voice.cancel_task(task)
    await rig.settle()
    assert rig.state.tasks[task].status == "cancelled"


@pytest.mark.parametrize(
    ("text", "heard"), [("It is **fixed**.", "It is fixed."), (None, "Ta-da."), ("---", "Ta-da.")]
)
async def test_without_a_result_the_last_text_is_voiced_or_else_the_announcement(rig, text, heard):
    await rig.start(completed_announcement="Ta-da.")
    await rig.attach()
    await rig.delegate()
    await rig.agent.finish(text=text)
    assert rig.speaker.heard == [heard]


async def test_newer_progress_replaces_only_progress_that_has_not_begun(rig):
    await rig.attach(manual=True)
    await rig.delegate()
    for kind, detail in [
        ("progress", "Playing."),
        ("progress", "Stale."),
        ("warning", "Careful."),
        ("error", "Broken."),
        ("progress", "Fresh."),
    ]:
        await rig.agent.report(kind, detail)
    await rig.speaker.play()
    assert rig.speaker.heard == ["Playing.", "Careful.", "Broken.", "Fresh."]


async def test_the_rewriter_gets_the_whole_story_and_is_spoken_as_it_streams(rig, feed):
    task = await rig.delegate("Run the tests.")
    await rig.voice.send_task_message(task, "Quietly.")
    await rig.agent.claim()
    await rig.agent.finish(DETAIL)
    (report,) = feed.reports
    assert (report.type, report.detail) == ("result", DETAIL)
    assert (report.request, report.updates) == ("Run the tests.", ("Quietly.",))
    await feed("Forty-one tests passed and two ", "failed. I didn't ")
    assert rig.speaker.heard == ["Forty-one tests passed and two failed."]
    await feed("change any code.", None)
    (end,) = await rig.log("voice/utterance-end")
    assert end["text"] == "Forty-one tests passed and two failed. I didn't change any code."
    assert (await rig.log("voice/rewritten"))[0]["verdict"] == "passed"


@pytest.mark.parametrize(
    ("pieces", "verdict"),
    [
        (["All 43 tests passed. Great.", None], "rejected"),
        (["Forty-one tests passed.", None], "amended"),
        (["Forty-one tests passed and", ModelError("The stream was cut short.")], "failed"),
        ([None], "failed"),
        ([], "failed"),
    ],
)
async def test_a_false_partial_or_broken_rewrite_ends_in_the_truth(rig, feed, pieces, verdict):
    await rig.delegate()
    await rig.agent.finish(DETAIL)
    await feed(*pieces)
    await rig.clock.advance(10)
    heard = " ".join(rig.speaker.heard)
    assert "2 failed" in heard and "not change" in heard and "43" not in heard
    assert (await rig.log("voice/rewritten"))[0]["verdict"] == verdict
    assert bool(rig.speaker.notices) == (verdict == "failed")


async def test_a_rewrite_cut_short_by_a_crash_is_finished_directly(rig, feed):
    await rig.delegate()
    await rig.agent.finish(DETAIL)
    await feed("Forty-one tests passed and two failed. I")
    await rig.restart(crash=True)
    await rig.attach()
    assert rig.speaker.heard[-1] == "I did not change any code."
    assert len(feed.reports) == 1


async def test_reports_are_voiced_in_order_whichever_rewrite_is_ready_first(rig):
    gates = {"First one.": asyncio.Event(), "Second one.": asyncio.Event()}

    class Rewriter:
        async def rewrite(self, report):
            await gates[report.detail].wait()
            yield report.detail

    await rig.start(parts={"rewriter": Rewriter()})
    await rig.attach()
    await rig.delegate()
    for detail in gates:
        await rig.agent.report("warning", detail)
    for gate in reversed(gates.values()):
        gate.set()
        await rig.settle()
    assert rig.speaker.heard == list(gates)
