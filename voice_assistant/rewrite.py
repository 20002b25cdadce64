"""A report becomes spoken words: a model's, checked sentence by sentence, or its own."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal, Protocol

import anyio

from host_shim.api import Clock, Usage
from voice_assistant.errors import ModelError
from voice_assistant.events import ReportType
from voice_assistant.factcheck import FactCheck
from voice_assistant.speaking.speakable import SentenceStream
from voice_assistant.util.deadline import deadline

_TIMEOUTS_PER_REWRITE = 12
"""A model that never stalls and never stops still gets only this many times its timeout."""


@dataclass(frozen=True)
class Report:
    """All that a rewrite may draw on."""

    type: ReportType
    detail: str
    request: str = ""
    updates: tuple[str, ...] = ()
    language: str = "en"


class Rewriter(Protocol):
    def rewrite(self, report: Report) -> AsyncGenerator[str | Usage, None]:
        """Yield the words to speak, in pieces of any size, or raise with the cause.

        One that knows what its model call took may also yield that, once.
        """


@dataclass(frozen=True)
class Outcome:
    verdict: Literal["passed", "amended", "rejected", "failed"]
    reason: str
    rest: Sequence[str]
    """The report's own sentences that are still to be said."""
    usage: Usage | None = None
    """Unknown if the model was cut off, as providers tell it last."""


async def rewrite(
    report: Report,
    rewriter: Rewriter,
    speak: Callable[[str], None],
    *,
    clock: Clock,
    patience: float,
) -> Outcome:
    """Hand each sentence that passes the fact check to `speak`, as soon as it is whole."""
    check = await _fact_check(report)
    spoken = 0
    usage = None
    try:
        async with aclosing(_sentences(report, rewriter, clock, patience)) as sentences:
            async for sentence in sentences:
                if isinstance(sentence, Usage):
                    usage = sentence
                    continue
                if objection := check.objection(sentence):
                    return Outcome("rejected", objection, check.unsaid(), usage)
                speak(sentence)
                spoken += 1
    except Exception as error:
        return Outcome("failed", str(error) or type(error).__name__, check.unsaid(), usage)
    if not spoken:
        return Outcome("failed", "The rewrite model said nothing.", check.unsaid(), usage)
    if omissions := check.omissions():
        return Outcome("amended", "The rewrite left out something that matters.", omissions, usage)
    return Outcome("passed", "", (), usage)


async def finish_directly(report: Report, spoken: Sequence[str], reason: str) -> Outcome:
    """Say the rest of a report in its own words."""
    check = await _fact_check(report)
    for sentence in spoken:
        check.objection(sentence)
    return Outcome("failed", reason, check.unsaid())


async def _fact_check(report: Report) -> FactCheck:
    request = "\n".join((report.request, *report.updates))
    return await anyio.to_thread.run_sync(
        FactCheck, report.detail, report.type, request, report.language
    )


async def _sentences(
    report: Report, rewriter: Rewriter, clock: Clock, patience: float
) -> AsyncGenerator[str | Usage, None]:
    stream = SentenceStream(report.language)
    end = clock.now() + patience * _TIMEOUTS_PER_REWRITE
    async with aclosing(rewriter.rewrite(report)) as pieces:
        while clock.now() < end:
            with deadline(clock, patience) as scope:
                piece = await anext(pieces, None)
            if scope.cancelled_caught:
                raise ModelError(f"The rewrite model gave no answer for {patience:g} seconds.")
            if isinstance(piece, Usage):
                yield piece
                continue
            for sentence in stream.finish() if piece is None else stream.feed(piece):
                yield sentence
            if piece is None:
                return
    raise ModelError("The rewrite model did not come to an end.")
