"""What has not been heard yet: parked on request, taken up again, and sorted out on return."""

from collections.abc import Iterable

from voice_assistant.events import UtteranceShelved, UtteranceText
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.floor import Listener
from voice_assistant.log.records import Speech
from voice_assistant.log.state import State
from voice_assistant.playback import queue

_HUSHED_FOR_GOOD_SECONDS = 24 * 3600


def cut_off(state: State) -> list[Speech]:
    """What the user talked over, as opposed to what they asked to have silenced."""
    return [speech for speech in state.parked.values() if speech.cut_by == "barge-in"]


def interrupted(state: State) -> Speech | None:
    """The message that the user last talked over, or that plays on while they type."""
    return next(reversed(cut_off(state)), None) or state.playing


def hush(conversation: Conversation, commit: Commit) -> None:
    state = conversation.state
    queue.cut(commit, state.queue.values(), "hushed")
    commit.add(*(UtteranceShelved(speech.id, "hushed") for speech in cut_off(state)))


async def go_on(conversation: Conversation, commit: Commit) -> bool:
    """Resume what is parked or could not be played. False if none of that is worth a word."""
    state, floor = conversation.state, conversation.floor
    skipped = [speech for speech in state.queue.values() if speech.utterance in floor.skipped]
    waiting = drop_stale_progress(state, commit, (*state.parked.values(), *skipped))
    long_ago = (conversation.clock.now() - _HUSHED_FOR_GOOD_SECONDS) * 1000
    old = [s for s in waiting if s.cut_by == "hushed" and s.cut_at < long_ago and s.lasting]
    for speech in await _within_limit(conversation, commit, waiting, old):
        queue.resume(commit, speech)
    return bool(waiting)


async def ask_due_question(conversation: Conversation, commit: Commit) -> None:
    """Start it over. A spoken yes counts only once a question has been heard to its end."""
    if question := conversation.floor.due_question:
        queue.resume(commit, conversation.state.speeches[question.message], at=0)


async def drop_small_talk(conversation: Conversation, commit: Commit) -> None:
    queued = conversation.state.queue.values()
    fleeting = [speech for speech in queued if speech.kind in ("acknowledgement", "reply")]
    queue.cut(commit, fleeting, "disconnected")


def drop_stale_progress(state: State, commit: Commit, speeches: Iterable[Speech]) -> list[Speech]:
    """Returns the others. "Running the tests" is false once they have run."""
    awaited = state.floor.awaited
    kept = []
    for speech in speeches:
        task = state.active.get(speech.task_id or "")
        current = task is not None and task.progress is speech
        if speech.type == "progress" and not current and speech.id not in awaited:
            queue.drop(commit, speech)
        else:
            kept.append(speech)
    return kept


async def catch_up(conversation: Conversation, commit: Commit) -> None:
    """Ready the queue for someone who could not listen until now."""
    state = conversation.state
    queued = state.queue.values()
    missed = [speech for speech in (*queued, *cut_off(state)) if speech.lasting]
    if missed:  # "On it." is no news beside a report.
        queue.cut(commit, [s for s in queued if s.kind == "acknowledgement"], "disconnected")
    for speech in await _within_limit(
        conversation, commit, drop_stale_progress(state, commit, missed)
    ):
        if speech.brief and conversation.floor.listener is Listener.READING:
            await _show_whole(conversation, commit, speech)
        elif speech.utterance is None:
            queue.resume(commit, speech)


async def _show_whole(conversation: Conversation, commit: Commit, speech: Speech) -> None:
    """A brief is for the ear. The message goes on past it, with all of its report."""
    detail = (speech.report and speech.report.detail) or ""
    sentences = await queue.sentences_of(detail, conversation.language.code)
    commit.add(UtteranceText(speech.id, (*speech.sentences[: speech.heading], *sentences)))
    queue.resume(commit, speech, at=len(speech.sentences))


async def _within_limit(
    conversation: Conversation, commit: Commit, speeches: list[Speech], old: Iterable[Speech] = ()
) -> list[Speech]:
    """Those to speak. The old ones, and any past `max_backlog`, are only counted aloud."""
    floor = conversation.floor
    if not floor.has_speaker:
        return speeches
    left_out = {speech.id: speech for speech in old if speech.type != "question"}
    rest = [speech for speech in speeches if speech.lasting and speech.id not in left_out]
    rest.sort(key=lambda s: (s.type != "progress", s.type == "question", s.order))
    left_out |= {speech.id: speech for speech in rest[: -conversation.settings.max_backlog]}
    if left_out:
        queue.drop(commit, *left_out.values(), reason="overflow")
        await queue.say_phrase(conversation, commit, "overflow", "reply", count=len(left_out))
    return [speech for speech in speeches if speech.id not in left_out]
