"""Groups a sentence's words into clauses, and works out what each denies, doubts or asks."""

from dataclasses import dataclass, field
from functools import cached_property

from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.words import OUTCOME, Word, read_words

# Pasted output may have no punctuation, and the work on a clause grows with its square.
_LONGEST_CLAUSE = 60


@dataclass(eq=False)
class Clause:
    words: list[Word] = field(default_factory=list)
    context: frozenset[str] = frozenset()
    """The concepts of the whole sentence."""
    asks: bool = False

    @cached_property
    def terms(self) -> list[Word]:
        return [word for word in self.words if word.concept]

    @cached_property
    def concepts(self) -> frozenset[str]:
        return frozenset(word.concept for word in self.terms)

    @cached_property
    def figures(self) -> list[Figure]:
        return [word.figure for word in self.words if word.figure]

    @cached_property
    def counts(self) -> list[Figure]:
        return [figure for figure in self.figures if not figure.label and figure.part != "took"]

    @cached_property
    def fails(self) -> bool:
        return any(word.concept == OUTCOME and not word.holds for word in self.terms)

    @cached_property
    def denied(self) -> list[Word]:
        """What it says did not happen or is not so: its negated deeds, or else the first word."""
        negated = [word for word in self.terms if word.negated]
        if any(word.concept == OUTCOME or "risk" in word.roles for word in negated):
            return []  # "did not pass" is a failure, and "no leaks" is good news.
        return [word for word in negated if word.deed] or negated[:1]

    @cached_property
    def risks(self) -> list[Word]:
        return [word for word in self.terms if "risk" in word.roles and word.holds]

    @property
    def troubled(self) -> bool:
        return bool(self.fails or self.denied or self.risks)

    @property
    def is_open(self) -> bool:
        """Whether it only asks or plans."""
        return self.asks or self.has("intent")

    def has(self, role: str) -> bool:
        return any(role in word.roles for word in self.words)

    def likeness(self, other: "Clause") -> float:
        """How likely it is that the two speak of the same thing."""
        figures = sum(any(a.restates(b) for b in other.figures) for a in self.figures)
        near = len(self.concepts & other.concepts)
        return 2 * figures + near + 0.2 * len(self.context & other.context)


def read_clauses(sentence: str) -> list[Clause]:
    words = read_words(sentence)
    _mark_changes(words)
    context = frozenset(word.concept for word in words if word.concept)
    asks = any(word.text == "?" or "ask" in word.roles for word in words)
    clauses = [Clause([], context, asks)]
    for at, word in enumerate(words):
        if _ends_clause(words[at : at + 4]):
            clauses.append(Clause([], context, asks))
        elif len(clauses[-1].words) == _LONGEST_CLAUSE:
            clauses.append(Clause([word], context, asks))
        else:
            clauses[-1].words.append(word)
    for clause in clauses:
        _negate(clause.words)
    return [clause for clause in clauses if clause.words]


def _ends_clause(ahead: list[Word]) -> bool:
    """Keeps "failed: 2" together, and "not committed, pushed or deployed"."""
    mark, *rest = ahead
    if mark.text == ":" and (len(rest) < 2 or "break" in rest[1].roles):
        return False
    listed = mark.text == "," and any("or" in word.roles for word in rest[:3])
    return "break" in mark.roles and not listed


def _mark_changes(words: list[Word]) -> None:
    """In "840 to 95 ms" the first figure is the old value, and shares the unit."""
    for old, link, new in zip(words, words[1:], words[2:], strict=False):
        if old.figure and new.figure and "to" in link.roles:
            old.figure.part = "from"
            old.figure.unit = old.figure.unit or new.figure.unit


def _negate(words: list[Word]) -> None:
    """A "not" or a count of zero reaches the end of its clause. "Failed: 0" reaches back."""
    negated = bool(words) and _is_zero(words[-1])
    for word in words:
        negated = word.negated = negated or "not" in word.roles or _is_zero(word)


def _is_zero(word: Word) -> bool:
    figure = word.figure
    return figure is not None and figure.digits == "0" and not (figure.part or figure.label)
