"""Whether each figure of a sentence is the report's, and counts what it counts there."""

from collections.abc import Iterator, Sequence

from voice_assistant.factcheck.clauses import Clause
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.placed import CONTRADICTS, Placed

# How much better another figure must fit a place before it is taken for the right one.
_MARGIN = 0.25


def wrong_figures(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    said = [Placed(c, word, word.figure) for c in sentence for word in c.words if word.figure]
    for one in said:
        if one.word.name or (one.figure.digits == "0" and not one.figure.unit):
            continue
        same = [one.fit(true) for true in report.figures if one.figure.restates(true.figure)]
        rivals = (true for true in report.figures if _is_rival(true, one, said))
        best_rival = max(map(one.fit, rivals), default=0)
        if not same:
            if best_rival >= 1 or not any(map(one.figure.restates, report.requested_figures)):
                yield f"the report has no figure {one.word.text}"
        elif max(same) == CONTRADICTS or best_rival > max(same) + _MARGIN:
            yield f"in the report, {one.word.text} belongs to something else"


def _is_rival(true: Placed, one: Placed, said: Sequence[Placed]) -> bool:
    """Whether `true` could be what was meant where `one` stands."""
    if true.word.name or one.figure.restates(true.figure):
        return False
    if one.figure.unit and one.figure.measure != true.figure.measure:
        return False
    if true.figure.label and not one.figure.label:
        return False
    fit = one.fit(true)
    return not any(other.figure.restates(true.figure) and other.fit(true) >= fit for other in said)
