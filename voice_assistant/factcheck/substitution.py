"""Finds a word that stands where the report has another, amid the report's own words."""

from collections.abc import Sequence
from itertools import takewhile

from voice_assistant.factcheck.clauses import Clause
from voice_assistant.factcheck.words import OUTCOME, Word
from voice_assistant.text.stems import stem

_EDGE = Word("")
_REACH = 8


def substitution(sentence: Sequence[Clause], source: Sequence[Clause]) -> int:
    """By how many neighbouring words some other term of `source` fits a place in the sentence
    better than the term that is there. It is 0 for a quotation, and low for a free rewording."""
    theirs = _surroundings(source)
    gains = [0]
    for term, left, right in _surroundings(sentence):
        fits = [(other == term, _run(left, a) + _run(right, b)) for other, a, b in theirs]
        own = max((fit for same, fit in fits if same), default=0)
        gains += [fit - own for _, fit in fits]
    return max(gains)


def _surroundings(clauses: Sequence[Clause]) -> list[tuple[str, list[str], list[str]]]:
    """Each term, with the words to its left and right in its clause, the nearest first."""
    found = []
    for clause in clauses:
        words = [
            _EDGE,
            *(w for w in clause.words if w.text.lower() not in ("a", "an", "the")),
            _EDGE,
        ]
        keys = list(map(_key, words))
        found += [
            (keys[at], keys[at - 1 :: -1][:_REACH], keys[at + 1 :][:_REACH])
            for at, word in enumerate(words)
            if word.concept
        ]
    return found


def _key(word: Word) -> str:
    if word.concept == OUTCOME:
        return f"{OUTCOME} {word.holds}"
    return word.figure.digits if word.figure else word.concept or stem(word.text)


def _run(ours: list[str], theirs: list[str]) -> int:
    return sum(takewhile(bool, (a == b for a, b in zip(ours, theirs, strict=False))))
