"""Groups a sentence's words into clauses, and works out what each affirms, denies or doubts."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.words import Word, read_words
from voice_assistant.text.stems import uninflected

SUCCEED, FAULT, CONFIRM, FIX = map(uninflected, ("succeed", "fault", "confirm", "fix"))
FINISH, MISSING, CHANGE, RISE, FALL = map(
    uninflected, ("finish", "missing", "change", "rise", "fall")
)
# Pasted output may have no punctuation, and the work on a clause grows with its square.
_LONGEST_CLAUSE = 60


@dataclass(eq=False)
class Clause:
    opener: Word
    """The conjunction or mark before it."""
    words: list[Word] = field(default_factory=list)
    context: frozenset[str] = frozenset()
    """The concepts of the whole sentence."""
    asks: bool = False
    hedged: bool = False

    @cached_property
    def places(self) -> dict[Word, int]:
        return {word: at for at, word in enumerate(self.words)}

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

    def has(self, *roles: str) -> bool:
        return any(role in word.roles for word in self.words for role in roles)

    @cached_property
    def fails(self) -> bool:
        return self.has("cannot") or any(map(is_failure, self.terms))

    @cached_property
    def denied(self) -> list[Word]:
        """What it says did not happen or is not so, other than a failure."""
        denied = [word for word in self.terms if not word.holds and word.concept != SUCCEED]
        denied = [word for word in denied if not word.is_light]
        return [word for word in denied if word.is_claim or word.denies or word.is_risk] or denied[
            :1
        ]

    @cached_property
    def risks(self) -> list[Word]:
        return [word for word in self.terms if word.is_risk and word.holds]

    @property
    def troubled(self) -> bool:
        return bool(self.fails or self.denied or self.risks)

    def is_open(self, word: Word) -> bool:
        """Whether the word is only asked about, planned or tried."""
        before = self.words[: self.places[word] + 1]
        return self.asks or any("intent" in other.roles for other in before)

    def likeness(self, other: "Clause") -> float:
        """How likely it is that the two speak of the same thing."""
        figures = sum(any(a.restates(b) for b in other.figures) for a in self.figures)
        near = len(self.concepts & other.concepts)
        return 2 * figures + near + 0.2 * len(self.context & other.context)


def is_failure(word: Word) -> bool:
    return word.concept == SUCCEED and not word.holds and not word.name


def read_clauses(sentence: str) -> list[Clause]:
    words = read_words(sentence)
    _mark_changes(words)
    clauses = [Clause(Word(""))]
    for word in words:
        if word.roles & {"break", "but"}:
            clauses.append(Clause(word))
        elif len(clauses[-1].words) == _LONGEST_CLAUSE:
            clauses.append(Clause(Word(""), [word]))
        else:
            clauses[-1].words.append(word)
    clauses = _join_labels([clause for clause in clauses if clause.words])
    context = frozenset(word.concept for word in words if word.concept)
    question = any(word.text == "?" or "request" in word.roles for word in words)
    asking = question and not any(clause.has("ask", "request") for clause in clauses)
    hedged = negated = False
    for at, clause in enumerate(clauses):
        asking = asking or (question and clause.has("ask", "request"))
        hedged = clause.has("hedge") or (hedged and "but" not in clause.opener.roles)
        # "Nothing was committed, pushed or deployed."
        listed = clause.words[0].is_claim or "or" in clause.words[0].roles
        listed = (
            listed and clause.opener.text == "," and any(c.has("or") for c in clauses[at : at + 5])
        )
        negated = _negate(clause.words, negated and listed)
        clause.context, clause.asks, clause.hedged = context, asking, hedged
    return clauses


def _join_labels(clauses: list[Clause]) -> list[Clause]:
    """Keep "failed: 2" and "build: failed" together."""
    joined: list[Clause] = []
    for clause in clauses:
        if joined and clause.opener.text == ":" and len(clause.words) == 1:
            joined[-1].words += clause.words
        else:
            joined.append(clause)
    return joined


def _mark_changes(words: list[Word]) -> None:
    """In "840 to 95 ms" the first figure is the old value, and shares the unit."""
    for old, link, new in zip(words, words[1:], words[2:], strict=False):
        if old.figure and new.figure and "to" in link.roles:
            old.figure.part = "from"
            old.figure.unit = old.figure.unit or new.figure.unit


def _mark_topics(words: list[Word]) -> None:
    """Tell a failure that is only referred to, as in "the failing test passes", from a new one."""
    for at, word in enumerate(words):
        following = words[at + 1 : at + 2]
        if word.figure and re.fullmatch(r"[45]\d\d", word.figure.digits) and not word.figure.unit:
            counts = following and following[0].concept and not following[0].name
            word.figure.label |= any(map(is_failure, words[:at])) and not counts  # HTTP 403
        if not is_failure(word):
            continue
        later = takewhile(lambda other: not other.figure, words[at + 1 :])
        cured = any(other.concept == SUCCEED and not other.denies for other in later)
        describes = following and (following[0].text == "的" or following[0].concept)
        mended = (describes or not word.past) and any(
            other.concept == FIX and (other.past or (describes and not other.text.isascii()))
            for other in words
        )
        known = at > 0 and words[at - 1].text.lower() == "the" and uninflected(word.text) == "crash"
        if cured or mended or known:
            word.concept, word.denies, word.roles = FAULT, False, {"topic"}


def _negate(words: list[Word], negated: bool) -> bool:
    """Mark the words that a negation reaches, and tell whether one reaches the clause's end."""
    _mark_topics(words)
    counted = False
    zero = any(w.figure and w.figure.digits == "0" and not w.figure.part for w in words[-1:])
    negated = negated or zero
    mended = any(word.concept == FIX for word in words)
    for word in words:
        count = word.figure if word.figure and not word.figure.label else None
        if word.roles & {"not", "cannot"} or (count and count.digits == "0" and not count.part):
            negated = True
        counted = counted or bool(count and not count.unit)
        word.negated = negated
        # "The bug" is only a topic. "7 errors" and "no errors" are outcomes.
        topic = word.name or mended or "topic" in word.roles
        if word.concept == FAULT and (counted or negated) and not topic:
            word.concept, word.denies = SUCCEED, True
    if any(map(is_failure, words)):
        for word in words:  # "the push was rejected" says that nothing was pushed
            if word.is_claim and word.concept != SUCCEED and not word.past:
                word.negated = True
    return negated
