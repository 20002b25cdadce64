"""Turns that are cut off, refusals that come early, and parts that fail or stall."""

import pytest

from host_shim.api import StoreError, ToolCall, ToolRefusedError
from voice_assistant import Decision, Notice, Sentence
from voice_assistant.log.floor import TRANSITIONS, Asking, Listener, Request, Speaker
from voice_assistant.playback.outbox import Outbox

WRITE = ToolCall("1", "write", "write notes.txt")


class Router:
    def __init__(self, decide):
        self.route = decide


async def drafts(rig):
    return [draft["text"] for draft in await rig.log("voice/draft")]


def test_every_state_has_a_row_and_moves_only_within_its_part():
    assert set(TRANSITIONS) == {*Speaker, *Listener, *Request, *Asking}
    assert all(type(a) is type(b) for a, row in TRANSITIONS.items() for b in row.values())


@pytest.mark.parametrize("heard", ["but only", ""])
@pytest.mark.parametrize("cut", ["takeover", "disconnect", "mute", "never ends"])
async def test_a_cut_in_the_second_half_makes_a_draft_of_both(rig, cut, heard):
    await rig.attach()
    await rig.speak("Delete the log files.", hands_free=True)
    rig.voice.speech_started()
    rig.voice.speech_partial(heard)
    if cut == "takeover":
        await rig.attach()
    elif cut == "disconnect":
        await rig.detach()
        await rig.attach()
    elif cut == "mute":
        await rig.voice.keep_draft(heard)
    await rig.clock.advance(700)
    whole = f"Delete the log files. {heard}".strip()
    assert (rig.received, await drafts(rig)) == ([], [whole])
    assert whole in " ".join(rig.speaker.heard)


async def test_words_that_the_replaced_transport_tells_late_complete_the_draft(rig):
    old = await rig.attach()
    await rig.speak("Delete the log files.", hands_free=True)
    old.voice.speech_started()
    await rig.attach()
    await old.voice.speech_ended("But only the old ones.", hands_free=True)
    await rig.clock.advance(5)
    assert (await drafts(rig))[-1] == "Delete the log files. But only the old ones."
    assert rig.received == []


async def test_a_cut_counts_even_while_the_first_half_is_still_being_routed(rig, clock):
    async def slowly(request):
        await clock.sleep(1)
        return Decision("delegate", "model")

    await rig.start(parts={"router": Router(slowly)})
    await rig.attach()
    await rig.speak("Delete the log files.", hands_free=True)
    rig.voice.speech_started()
    await rig.voice.keep_draft("but only")
    await clock.advance(5)
    assert (rig.received, (await drafts(rig))[-1]) == ([], "Delete the log files. but only")


async def test_speech_that_never_ends_holds_a_tool_only_so_long(rig):
    await rig.attach()
    await rig.delegate()
    rig.voice.speech_started()
    action = await rig.begin(rig.agent.turn.before_tool(WRITE))
    await rig.clock.advance(661)
    assert action.done() and [n.code for n in rig.speaker.notices] == ["utterance_too_long"]


async def test_each_of_two_refused_announcements_refuses_its_own_call(rig):
    await rig.start(max_active_tasks=2)
    await rig.attach(manual=True)
    await rig.delegate("Tidy the docs.")
    await rig.delegate("Clean the database.")
    for agent in rig.puppets:
        await agent.report("progress", "I will delete it.")
        await rig.speak("No.")
        await rig.speaker.play()
    for agent in rig.puppets:
        with pytest.raises(ToolRefusedError, match="said no"):
            await agent.turn.before_tool(WRITE)


@pytest.mark.parametrize("heard", [False, True])
@pytest.mark.parametrize("words", ["No.", "Use the other file instead."])
async def test_an_objection_between_announcement_and_call_refuses_that_call(rig, words, heard):
    await rig.attach(manual=not heard)
    await rig.delegate()
    await rig.agent.report("progress", "I will write the note.")
    await rig.speak(words)
    await rig.speaker.play()
    with pytest.raises(ToolRefusedError):
        await rig.agent.turn.before_tool(WRITE)
    await rig.agent.turn.before_tool(WRITE)


async def test_an_update_after_the_announced_call_refuses_nothing(rig):
    await rig.attach()
    await rig.delegate()
    await rig.agent.report("progress", "I will write the note.")
    await rig.agent.turn.before_tool(WRITE)
    await rig.speak("Also update the changelog.")
    await rig.agent.turn.before_tool(WRITE)
    assert [e["outcome"] for e in await rig.log("voice/action-gated")] == ["unannounced"] * 2


async def test_a_request_that_waits_for_an_ignored_cancel_holds_up_nothing_else(rig, clock):
    await rig.attach()
    await rig.delegate()
    rig.agent.ignores_cancel = True
    await rig.type("Cancel the task.")
    request = await rig.begin(rig.voice.route_transcription("Run the linter."))
    await rig.type("status")
    assert rig.speaker.heard[-2:] == ["On it.", "The task is being cancelled."]
    await clock.advance(11)
    assert rig.state.tasks[(await request).task_id].input == "Run the linter."


async def test_the_router_is_told_what_was_heard_of_a_message_that_still_plays(rig):
    requests = []

    async def note(request):
        requests.append(request)
        return Decision("chat", "model", reply="One. Two. Three. Four. Five. Six. Seven.")

    await rig.start(parts={"router": Router(note)})
    await rig.attach(manual=True)
    await rig.type("Count for me.")
    await rig.speaker.play(5)
    await rig.type("Why those?")
    assert requests[1].history[-1].text == "One. Two. Three. Four. Five."


async def test_a_blocked_speaker_frees_the_device_and_later_says_only_what_still_holds(rig):
    blocked = await rig.attach("one", manual=True, device="desk")
    await rig.delegate()
    await rig.agent.report("progress", "Running make test.")
    blocked.voice.speaker_blocked(True)
    other = await rig.attach("two", device="desk")
    await rig.type("Status.")
    assert other.heard == ["No task is running."]
    await rig.agent.turn.before_tool(WRITE)
    await rig.agent.finish("All 3 pass.")
    assert blocked.unplayed == []
    blocked.voice.speaker_blocked(False)
    await blocked.play()
    assert blocked.heard == ["All 3 pass."]


@pytest.mark.parametrize(("wait", "spoken"), [(60, 3), (7 * 24 * 3600, 0)])
async def test_what_was_hushed_comes_back_only_within_the_backlogs_limits(rig, wait, spoken):
    await rig.start(max_backlog=3, silence_timeout=0)
    await rig.attach(manual=True)
    await rig.delegate()
    for number in range(10):
        await rig.agent.report("warning", f"Warning {number}.")
        await rig.voice.hush()
    await rig.clock.advance(wait)
    await rig.speak("Go ahead.")
    await rig.speaker.play()
    assert rig.speaker.heard == [
        f"{10 - spoken} older messages are on the screen only.",
        *(f"Warning {number}." for number in range(10 - spoken, 10)),
    ]


async def test_hushing_and_resuming_does_not_store_a_report_again(rig):
    await rig.attach(manual=True)
    await rig.delegate()
    await rig.agent.finish("Many words are in here. " * 2000)
    before = len(str(await rig.log()))
    for _ in range(10):
        await rig.voice.hush()
        await rig.voice.go_on()
    assert len(str(await rig.log())) - before < 20_000


async def test_an_attach_that_fails_leaks_nothing_and_displaces_nobody(rig, clock):
    first = await rig.attach()
    for session in ("talk", "other"):
        with pytest.raises(AttributeError):
            async with rig.plugin.attach(object(), session):
                pass
    await rig.detach()
    await clock.advance(601)
    assert (first.notices, rig.plugin.conversations()) == ([], [])


async def test_a_session_that_cannot_be_closed_harms_no_other(rig, monkeypatch):
    async def fail(session_id):
        raise StoreError("The disk is gone.")

    await rig.attach("one")
    await rig.attach("two")
    with monkeypatch.context() as patch:
        patch.setattr(rig.host, "close_session", fail)
        await rig.plugin.close("one")
    await rig.type("Status.")
    assert rig.speaker.heard == ["No task is running."]


async def test_a_full_outbox_keeps_sentences_and_wakes_whoever_waits_on_what_it_drops(rig):
    speaker = await rig.attach(output="text")
    outbox = Outbox(speaker)
    taken = [outbox.post(Sentence("say-1", 0, "Kept."))]
    taken += [outbox.post(Notice("noise", str(number))) for number in range(1000)]
    await rig.begin(outbox.run())
    assert speaker.heard == ["Kept."] and all(event.is_set() for event in taken)
    assert len(speaker.frames) <= 256
