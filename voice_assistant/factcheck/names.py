"""Whether a sentence names the things that its report names."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from voice_assistant.factcheck.clauses import (
    Clause,
)
from voice_assistant.factcheck.evidence import Evidence, frames
from voice_assistant.factcheck.words import name_parts


def wrong_names(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    for clause in sentence:
        for rule in (_names, _substituted, _subject, _displaced):
            yield from rule(clause, report)


def _names(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.words:
        if word.name:
            parts = name_parts(word.name)
            spelled = f" {' '.join(parts)} " in report.spelling
            joined = f" {''.join(parts)} " in report.spelling
            if not (spelled or joined or (word.name.isalpha() and report.knows(word))):
                yield f"the report does not name {word.name}"
        elif word.is_exact and word.concept not in report.concepts:
            yield f"the report does not say {word.text}"
    for word, kind in pairwise(clause.words):
        plain = word.concept and not (word.past or word.under_way)
        if "named" in kind.roles and plain and report.lacks(word):
            yield f"the report does not name {word.text}"


def _substituted(clause: Clause, report: Evidence) -> Iterator[str]:
    """Catch a new word in the very place of another: "the shipping rate" for "the tax rate"."""
    for before, word, after in frames(clause):
        if word.past or word.name or word.under_way or not word.text.isascii():
            continue
        replaced = report.framed.get((before, after), set())
        if replaced and not replaced & clause.context and report.lacks(word):
            yield f"the report does not say {word.text}"


def _subject(clause: Clause, report: Evidence) -> Iterator[str]:
    first = clause.words[0]
    if first.text.istitle() and first.concept and report.lacks(first) and not first.past:
        # A capital that opens a sentence is a name only if it stands in for one.
        source = max(report.clauses, key=clause.likeness, default=clause)
        subject = source.words[0]
        replaced = subject.text[0].isupper() and subject.concept not in clause.context
        alike = clause.concepts - {first.concept} <= source.concepts and len(clause.concepts) > 1
        if replaced and alike and subject.concept and not (subject.is_claim or subject.past):
            yield f"the report does not name {first.text}"


def _displaced(clause: Clause, report: Evidence) -> Iterator[str]:
    """Catch what the report says of Linux being said of Windows."""
    if clause.has("some"):
        return
    for word in clause.terms:
        if not (word.is_claim or word in clause.denied) or clause.is_open(word):
            continue
        sources = [s for s, true in report.closest(clause, word) if true.holds == word.holds]
        if not sources or not all(_proper(source) - clause.concepts for source in sources):
            continue
        for name in clause.terms:
            elsewhere = all(name.concept not in source.context for source in sources)
            if name.concept in _proper(clause) and elsewhere and name.concept in report.mentions:
                yield f'the report does not say "{word.text}" of {name.text}'


def _proper(clause: Clause) -> set[str]:
    named = (w for w in clause.terms if w.is_exact or (w.name.isalpha() and w.name.istitle()))
    return {word.concept for word in named}
