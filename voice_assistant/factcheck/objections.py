"""The ways in which one sentence can depart from its report. Each rule yields short reasons."""

from collections.abc import Iterator, Sequence

from voice_assistant.factcheck.claims import wrong_claims
from voice_assistant.factcheck.clauses import (
    CHANGE,
    CONFIRM,
    Clause,
)
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.names import wrong_names
from voice_assistant.factcheck.quantities import wrong_figures
from voice_assistant.factcheck.words import Word
from voice_assistant.text.stems import uninflected


def objections(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    for rule in (wrong_figures, wrong_names, wrong_claims, _lost_doubt, _questions, _inventions):
        yield from rule(sentence, report)


def _lost_doubt(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    if any(c.hedged or c.asks or any(w.concept == CONFIRM for w in c.denied) for c in sentence):
        return
    for clause in sentence:
        for word in clause.terms:
            uses = report.mentions.get(word.concept, ())
            uses = [(s, true) for s, true in uses if s.hedged or not s.is_open(true)]
            guessed = uses and all(source.hedged and true.holds for source, true in uses)
            looking = (
                uninflected("investigate") in clause.concepts
                or clause.is_open(word)
                or clause.denied
            )
            if guessed and not looking and word.concept not in report.requested:
                yield f'the report is not sure of "{word.text}"'


def _questions(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    if any(clause.asks for clause in sentence):
        if not report.asks:
            yield "the report asks no question"
        for word in (word for clause in sentence if clause.asks for word in clause.terms):
            if word.is_claim and not report.knows(word) and word.concept != CHANGE:
                yield f'the report does not ask about "{word.text}"'
        return
    for clause in sentence:
        offers = any(word.text.lower() in ("can", "could", "可 以") for word in clause.words)
        offers = offers or clause.troubled
        for word in clause.terms:
            uses = report.mentions.get(word.concept, ())
            if word.is_claim and word.holds and not offers and uses and _only_asked(uses):
                yield f'the report only asks about "{word.text}"'


def _only_asked(uses: Sequence[tuple[Clause, Word]]) -> bool:
    return any(c.asks for c, _ in uses) and all(c.asks or not word.holds for c, word in uses)


def _inventions(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    """A paraphrase brings a new word or two. A clause made of new words is a new statement."""
    for clause in sentence:
        # Characters are not words, and a translation has only new ones.
        terms = [word for word in clause.terms if word.text.isascii()]
        new = [word.text for word in terms if report.lacks(word)]
        if len(new) >= 3 or (len(new) == 2 and len(terms) <= 3 and not clause.figures):
            yield f"the report says nothing of {', '.join(new)}"
