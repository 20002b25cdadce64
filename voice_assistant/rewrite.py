"""A report becomes spoken words: a model's, checked sentence by sentence, or its own."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol, TypeVar

import anyio

from host_shim.api import Clock, Usage
from voice_assistant.errors import ModelError
from voice_assistant.events import ReportType
from voice_assistant.factcheck import FactCheck, Judge
from voice_assistant.speaking.speakable import SentenceStream
from voice_assistant.util.deadline import deadline

_T = TypeVar("_T")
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
    brief: bool = False
    """Whether the listener wants only what they must hear."""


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
    judge: Judge | None = None,
    prepare: Callable[[str], None] | None = None,
) -> Outcome:
    """Hand each sentence that passes the fact check to `speak`, as soon as it is whole.

    A judge takes time, so `prepare` gets the first sentence before its check. It must not play it.
    """
    check = await _fact_check(report, judge)
    spoken: list[str] = []
    usage = None

    async def in_time(work: Callable[[], _T]) -> _T:
        with deadline(clock, patience):
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        raise ModelError(f"The fact check gave no answer for {patience:g} seconds.")

    try:
        async with aclosing(_sentences(report, rewriter, clock, patience)) as sentences:
            async for sentence in sentences:
                if isinstance(sentence, Usage):
                    usage = sentence
                    continue
                if judge and prepare and not spoken:
                    prepare(sentence)
                if objection := await in_time(partial(check.objection, sentence)):
                    return Outcome("rejected", objection, await in_time(check.unsaid), usage)
                speak(sentence)
                spoken.append(sentence)
        if not spoken:
            raise ModelError("The rewrite model said nothing.")
        omissions = await in_time(check.omissions)
    except Exception as error:
        outcome = await finish_directly(report, spoken, str(error) or type(error).__name__)
        return replace(outcome, usage=usage)
    if omissions:
        return Outcome("amended", "The rewrite left out something that matters.", omissions, usage)
    return Outcome("passed", "", (), usage)


async def finish_directly(report: Report, spoken: Sequence[str], reason: str) -> Outcome:
    """Say the rest of a report in its own words. It asks no judge, which may be what failed."""
    check = await _fact_check(report, None)
    for sentence in spoken:
        check.count_as_said(sentence)
    return Outcome("failed", reason, check.unsaid())


async def _fact_check(report: Report, judge: Judge | None) -> FactCheck:
    request = "\n".join((report.request, *report.updates))
    return await anyio.to_thread.run_sync(
        FactCheck, report.detail, report.type, request, report.language, judge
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
