"""Whether a report is spoken as a brief, and how that goes into the log."""

from collections.abc import Sequence
from functools import partial

import anyio

from host_shim.api import Embedder
from voice_assistant.briefing import Brief, Outline, brief
from voice_assistant.events import UtteranceText
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.floor import Listener
from voice_assistant.log.records import Speech
from voice_assistant.playback import queue
from voice_assistant.rewrite import Report
from voice_assistant.tasks.embedding import with_embedder
from voice_assistant.text.words import contains, words

_SHORT_WORDS = 25
"""A report of this length is said whole, without the wait for a brief."""
_INLINE_CHARS = 1000


def wanted(conversation: Conversation, detail: str) -> bool:
    for_the_ear = conversation.floor.listener is not Listener.READING
    long = len(detail) > _INLINE_CHARS or len(words(detail)) > _SHORT_WORDS
    return conversation.settings.reports == "brief" and for_the_ear and long


async def choose(conversation: Conversation, embedder: Embedder | None, report: Report) -> Brief:
    if not report.brief:
        return Brief(await queue.sentences_of(report.detail, report.language), whole=True)
    request = "\n".join((report.request, *report.updates))
    work = partial(brief, report.detail, report.type, request, report.language)
    return await with_embedder(conversation, embedder, work)


def within(chosen: Brief, unsaid: Sequence[str]) -> Brief:
    """What a rewrite left out, as far as a brief would have had it. A brief may cut sentences."""
    left = [words(sentence) for sentence in unsaid]
    kept = [s for s in chosen.sentences if any(contains(each, words(s)) for each in left)]
    return Brief(kept, chosen.whole)


async def log(conversation: Conversation, speech: Speech, rest: Brief, commit: Commit) -> None:
    """End the message with these sentences, and say so if its report has more."""
    language, sentences, whole = conversation.language, rest.sentences, rest.whole
    if not whole and speech.report and conversation.floor.listener is Listener.READING:
        sentences, whole = await queue.sentences_of(speech.report.detail or "", language.code), True
    closing = [] if whole else [language.say("report_more")]
    commit.add(UtteranceText(speech.id, (*sentences, *closing), brief=not whole))


async def question_in(conversation: Conversation, text: str) -> list[str]:
    """What the text asks the user, with its options."""

    def find() -> list[str]:
        return Outline(text, conversation.language.code).question()

    if not text:
        return []
    return find() if len(text) < _INLINE_CHARS else await anyio.to_thread.run_sync(find)
