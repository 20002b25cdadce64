"""Stands in for the judge. These rules know no synonyms, so they stop many true rewrites too."""

from collections.abc import Iterator, Sequence

from voice_assistant.factcheck.clauses import Clause
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.words import OUTCOME


def fallback_objections(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    for clause in sentence:
        for rule in (_misplaced_figures, _reversals, _deeds, _outcomes, _new_words):
            yield from rule(clause, report)


def _misplaced_figures(clause: Clause, report: Evidence) -> Iterator[str]:
    """Catch "2 passed" for "2 failed", "from 95" for "to 95", and a "one" from nowhere."""
    for word in clause.words:
        if not (figure := word.figure):
            continue
        sources = [(c, true) for c in report.clauses for true in c.figures if figure.restates(true)]
        if figure.digits == "1" and not any(map(figure.restates, report.figures)):
            yield f"the report has no figure {word.text}"
        if sources and all(
            {figure.part, true.part} == {"from", "to"}
            or (OUTCOME in clause.concepts & source.concepts and clause.fails != source.fails)
            for source, true in sources
        ):
            yield f"in the report, {word.text} belongs to something else"


def _reversals(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in () if clause.is_open else clause.terms:
        sources = report.closest(clause, word)
        if word.concept == OUTCOME or not sources:
            continue
        if word in clause.denied and not any(s.troubled or s.is_open for s, _ in sources):
            yield f'the report does not deny "{word.text}"'
        elif not clause.troubled and all(true in source.denied for source, true in sources):
            yield f'the report denies "{word.text}"'


def _deeds(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.terms:
        sources = [source for source, _ in report.mentions.get(word.concept, ())]
        if word.deed and word.holds and not sources:
            yield f'the report does not say "{word.text}"'
        elif word.deed and word.holds and not clause.is_open and all(s.is_open for s in sources):
            yield f'in the report, "{word.text}" has not happened'
        elif sources and clause.has("intent") and not clause.asks and all(s.asks for s in sources):
            yield f'the report only asks about "{word.text}"'


def _outcomes(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in () if clause.is_open else clause.terms:
        if word.concept != OUTCOME:
            continue
        sources = report.closest(clause, word)
        if word.holds and sources and all(source.fails for source, _ in sources):
            yield f'the report denies "{word.text}"'
        elif report.type == "error":
            if word.holds and not sources:
                yield "the report tells of no success"
        elif not (word.holds or any(source.fails for source, _ in sources)) and not any(
            other.denied and other.likeness(clause) >= 1 for other in report.clauses
        ):
            yield "the report tells of no such failure"


def _new_words(clause: Clause, report: Evidence) -> Iterator[str]:
    """A paraphrase brings a new word. More of them may be a new statement."""
    # Characters are not words, and a translation has only new ones.
    terms = [word for word in clause.terms if word.text.isascii() and word.concept != OUTCOME]
    new = [word.text for word in terms if word.concept not in report.concepts]
    if len(new) >= 3 or (len(new) == 2 and len(terms) <= 3):
        yield f"the report says nothing of {', '.join(new)}"
