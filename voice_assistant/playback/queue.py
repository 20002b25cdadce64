"""The one way in which the assistant's messages are queued, ended and taken up again."""

from collections.abc import Iterable

import anyio

from voice_assistant.events import (
    CutReason,
    SpeechKind,
    UtteranceEnd,
    UtteranceShelved,
    UtteranceStart,
    UtteranceState,
    UtteranceText,
)
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.records import Speech
from voice_assistant.speaking.speakable import speakable
from voice_assistant.util.ids import new_id

# Below this, handing the text to a thread costs more than splitting it.
_INLINE_CHARS = 4000
# A message can be cut any number of times, and the log has its sentences already.
_UNHEARD_CHARS = 1000


async def sentences_of(text: str, language: str) -> list[str]:
    if len(text) < _INLINE_CHARS:
        return speakable(text, language)
    return await anyio.to_thread.run_sync(speakable, text, language)


async def say(
    conversation: Conversation,
    commit: Commit,
    text: str,
    kind: SpeechKind,
    *,
    task_id: str | None = None,
    about: str | None = None,
    utterance_id: str | None = None,
) -> str:
    """Queue a whole message, and return its id."""
    utterance_id = utterance_id or new_id("say")
    sentences = await sentences_of(text, conversation.language.code)
    start = UtteranceStart(utterance_id, "assistant", kind=kind, task_id=task_id, about=about)
    begin(conversation, commit, start)
    commit.add(UtteranceText(utterance_id, tuple(sentences)))
    return utterance_id


async def ask(
    conversation: Conversation, commit: Commit, text: str, kind: SpeechKind, about: str
) -> None:
    """Reply with a question. Our others leave the queue, to be asked again after its answer."""
    cut(commit, [s for s in conversation.state.queue.values() if s.about], "superseded")
    await say(conversation, commit, text, kind, about=about)


def begin(conversation: Conversation, commit: Commit, start: UtteranceStart) -> None:
    """Queue a message whose sentences follow. Among several tasks, it opens with whose it is."""
    commit.add(start)
    task, language = conversation.state.tasks.get(start.task_id or ""), conversation.language
    if task and task.among_others:
        heading = speakable(language.say("heading", title=task.title), language.code)
        commit.add(UtteranceText(start.utterance_id, tuple(heading), more=True, heading=True))


async def say_phrase(
    conversation: Conversation, commit: Commit, name: str, kind: SpeechKind, /, **values: object
) -> None:
    await say(conversation, commit, conversation.language.say(name, **values), kind)


def complete(commit: Commit, speech: Speech, *, displayed: bool = False) -> None:
    if _is_open(commit, speech):
        text = " ".join(speech.sentences[speech.first :])
        state: UtteranceState = "displayed" if displayed else "completed"
        commit.add(UtteranceEnd(str(speech.utterance), "assistant", text, state))


def cut(commit: Commit, speeches: Iterable[Speech], reason: CutReason) -> None:
    """End each message's utterance where the listener has got to."""
    for speech in speeches:
        if _is_open(commit, speech):
            heard = " ".join(speech.sentences[speech.first : speech.heard])
            unheard = " ".join(speech.sentences[speech.heard :])
            if len(unheard) > _UNHEARD_CHARS:
                unheard = f"{unheard[:_UNHEARD_CHARS]}…"
            utterance = str(speech.utterance)
            commit.add(UtteranceEnd(utterance, "assistant", heard, "interrupted", reason, unheard))


def resume(commit: Commit, speech: Speech, *, at: int | None = None) -> None:
    """Queue the message again, from its first unheard sentence or from sentence `at`.

    It gets a new utterance, so that late acknowledgements miss it.
    """
    if speech.id in commit.handled:
        return
    commit.handled.add(speech.id)
    cut(commit, [speech], "superseded")
    commit.add(
        UtteranceStart(
            new_id("say"),
            "assistant",
            kind=speech.kind,
            task_id=speech.task_id,
            about=speech.about,
            resumes=speech.id,
            first_sentence=speech.heard if at is None else at,
        )
    )


def drop(commit: Commit, *speeches: Speech | None, reason: CutReason = "superseded") -> None:
    """Give up what is left of messages that no longer hold, such as a question now answered."""
    for speech in speeches:
        if speech and speech.id not in commit.handled:
            commit.handled.add(speech.id)
            cut(commit, [speech], reason)
            if speech.cut_by in ("barge-in", "hushed"):
                commit.add(UtteranceShelved(speech.id, reason))


def _is_open(commit: Commit, speech: Speech) -> bool:
    return speech.utterance is not None and speech.utterance not in commit.ended
