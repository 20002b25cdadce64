"""Whether a sentence affirms and denies what its report does."""

from collections.abc import Iterator, Sequence

from voice_assistant.factcheck.clauses import (
    CHANGE,
    CONFIRM,
    FALL,
    FAULT,
    FINISH,
    RISE,
    SUCCEED,
    Clause,
    is_failure,
)
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.words import Word
from voice_assistant.text.stems import uninflected

# Each of these is also a change, and may be told as one.
_CHANGES = {CHANGE, RISE, FALL, *map(uninflected, ("fix", "add", "delete"))}
# These claim something in any tense.
_STATES = {SUCCEED, CONFIRM}
_ASSERTING = ("a", "an", "is", "are", "was", "were", "has", "have", "did", "does", "can", "now")


def wrong_claims(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    for clause in sentence:
        for rule in (_reversals, _claims, _sweeping):
            yield from rule(clause, report)


def _reversals(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.terms:
        if word.name or clause.is_open(word):
            continue
        sources = report.closest(clause, word)
        if not sources:
            continue
        if word.concept == SUCCEED and is_failure(word) and _retells_trouble(clause, report):
            continue
        if word.holds:
            denied = all(true in source.denied or is_failure(true) for source, true in sources)
            if denied and _asserts(clause, word) and (word.past or not clause.fails):
                yield f'the report denies "{word.text}"'
        elif is_failure(word) or (word in clause.denied and not (clause.fails and report.fails)):
            firm = all(true.holds and not _in_doubt(source, true) for source, true in sources)
            if firm and (word.is_claim or word.is_risk or not report.fails):
                yield f'the report does not deny "{word.text}"'


def _in_doubt(clause: Clause, word: Word) -> bool:
    if clause.is_open(word) or word.under_way:
        return True
    return clause.troubled and not word.is_risk


def _asserts(clause: Clause, word: Word) -> bool:
    """Tell "I pushed it" and "there is a backup" from a mere topic, as in "the push"."""
    if word.past or word.concept == SUCCEED or not word.text.isascii():
        return True
    at = clause.places[word]
    leading = [
        other.text.lower() for other in clause.words[max(at - 1, 0) : at]
    ] + word.text.split()
    return not word.under_way and leading[0] in _ASSERTING


def _retells_trouble(clause: Clause, report: Evidence) -> bool:
    """Whether a failure in the rewrite is closest to something that went wrong in the report."""
    scores = [(clause.likeness(source), source) for source in report.clauses]
    troubled = [score + 1 for score, s in scores if not s.fails and s.denied]
    troubled += [score + (SUCCEED not in s.concepts) for score, s in scores if s.fails]
    fine = [score for score, s in scores if SUCCEED in s.concepts and not s.fails]
    return bool(troubled) and max(troubled) > max(fine, default=0) - 0.5


def _claims(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.terms:
        if clause.is_open(word):
            continue
        if word.concept == FAULT and not word.name:
            if not report.knows(word) and not report.troubled:
                yield f'the report tells of no "{word.text}"'
        elif not (word.is_claim or (word.is_risk and (word.past or report.knows(word)))):
            continue
        elif word.concept in (RISE, FALL):
            yield from _direction(clause, word, report)
        elif is_failure(word):
            if not (report.fails or _retells_trouble(clause, report)):
                yield "the report tells of no failure"
        elif word.past or word.denies or word.concept in _STATES or not word.text.isascii():
            yield from _deed(clause, word, report)


def _deed(clause: Clause, word: Word, report: Evidence) -> Iterator[str]:
    sources = report.closest(clause, word)
    if not word.holds:
        if not sources and not report.fails and not any(c.denied for c in report.clauses):
            yield f'the report does not deny "{word.text}"'
    elif not sources:
        if not _implied(clause, word, report):
            yield f'the report does not say "{word.text}"'
    elif all(s.is_open(true) or _unfinished(s, true, report) for s, true in sources):
        if not any(figure.part == "of" for figure in clause.figures):  # "14 of 31 are converted"
            yield f'in the report, "{word.text}" has not happened'
    else:
        for place in clause.terms:
            uses = report.mentions.get(place.concept, ())
            untouched = uses and all(source.denied for source, _ in uses)
            if place.is_exact and place.holds and untouched:
                yield f"the report denies that of {place.text}"


def _unfinished(clause: Clause, word: Word, report: Evidence) -> bool:
    if word.is_risk:  # "expires in 9 days"
        return not word.past and any(figure.part == "took" for figure in clause.figures)
    before = {clause.opener.text.lower(), *(other.text.lower() for other in clause.words)}
    return word.under_way and report.type != "result" and not before & {"after", "by"}


def _implied(clause: Clause, word: Word, report: Evidence) -> bool:
    """Whether a deed that the report does not name follows from what it does say."""
    source = max(report.clauses, key=clause.likeness, default=clause)
    if source.fails or source.denied or source.asks:
        return False
    done = {w.concept for w in source.terms if w.is_claim and w.holds and not source.is_open(w)}
    if word.concept in (CHANGE, FINISH) and done & _CHANGES:
        return True
    if word.concept in _CHANGES - {uninflected("fix")} and done & {CHANGE, FINISH}:
        return True
    if word.concept == CHANGE and any(figure.part == "to" for figure in source.figures):
        return True
    granted = word.concept in {SUCCEED, FINISH} or (word.concept in report.requested and bool(done))
    return granted and report.type in ("result", "warning") and not report.fails


def _direction(clause: Clause, word: Word, report: Evidence) -> Iterator[str]:
    if not word.holds or word.concept in report.mentions:
        return
    changes = [_trend(source.figures) for source in report.clauses]
    opposite = FALL if word.concept == RISE else RISE
    if word.concept not in changes and (opposite in changes or opposite in report.mentions):
        yield f'the report says the opposite of "{word.text}"'
    elif word.concept not in changes and word.concept not in report.requested:
        yield f'the report does not say "{word.text}"'


def _trend(figures: Sequence[Figure]) -> str | None:
    ends = {figure.part: figure for figure in figures}
    if "from" not in ends or "to" not in ends:
        return None
    return RISE if ends["to"].magnitude > ends["from"].magnitude else FALL


def _sweeping(clause: Clause, report: Evidence) -> Iterator[str]:
    """Catch "the tests passed" for 41 of 43, and "all are imported" for most."""
    if clause.has("some") or (clause.counts and not clause.has("all")):
        return
    for word in clause.terms:
        if not word.holds or clause.is_open(word) or not (word.past or word.concept == SUCCEED):
            continue
        sources = [source for source, true in report.closest(clause, word) if true.holds]
        whole = clause.has("all") or word.concept in (SUCCEED, FINISH)
        if whole and sources and all(_is_partial(source, word, report) for source in sources):
            yield f'in the report, "{word.text}" holds only in part'


def _is_partial(source: Clause, word: Word, report: Evidence) -> bool:
    counts = source.counts
    if source.has("some") or any(figure.part == "of" for figure in counts):
        return len(counts) != 2 or counts[0].digits != counts[1].digits
    failures = any(other.fails and other.counts for other in report.clauses)
    return word.concept == SUCCEED and bool(counts) and failures and not source.has("all")
