"""Follows one rewrite: what it may not say, and what it has yet to say."""

from collections.abc import Sequence

from voice_assistant.events import ReportType
from voice_assistant.factcheck.clauses import (
    CONFIRM,
    FINISH,
    MISSING,
    SUCCEED,
    Clause,
    read_clauses,
)
from voice_assistant.factcheck.evidence import Evidence, related
from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.judge import Judge
from voice_assistant.factcheck.objections import objections
from voice_assistant.factcheck.words import Word
from voice_assistant.speaking.speakable import speakable
from voice_assistant.text.language import language_code

# The figures that open a report are its point. Later ones a summary may drop.
_HEADLINE_FIGURES = 2
# The share of a sentence's concepts that must have been said for it to count as said.
_COVERED = 0.6


class FactCheck:
    """Compares a rewrite with its report. It matches words, and errs towards objecting."""

    def __init__(
        self,
        detail: str,
        type: ReportType,
        request: str = "",
        language: str = "en",
        judge: Judge | None = None,
    ) -> None:
        self._judge = judge if language_code(language) == "en" else None
        self._sentences = [(text, read_clauses(text)) for text in speakable(detail, language)]
        self._texts = {text for text, _ in self._sentences}
        self._spoken = [clause for _, clauses in self._sentences for clause in clauses]
        self._report = Evidence(self._spoken, detail, type, request)
        self._key_figures = _key_figures(self._spoken)
        self._failures = sum(clause.fails for clause in self._spoken)
        self._said: list[Clause] = []
        self._said_concepts: set[str] = set()

    def objection(self, sentence: str) -> str | None:
        """Why the rewrite's next sentence must not be played. With None, it counts as said."""
        clauses = read_clauses(sentence)
        quoted = sentence in self._texts
        if not quoted and (reason := next(objections(clauses, self._report), None)):
            return reason
        if self._judge and not quoted:
            chance = self._judge.entailment(" ".join(t for t, _ in self._sentences), sentence)
            if chance is not None and chance < 0.5:
                return "it does not follow from the report"
        self.count_as_said(sentence)
        return None

    def count_as_said(self, sentence: str) -> None:
        """Take a sentence that has passed before, without checking it again."""
        clauses = read_clauses(sentence)
        self._said += clauses
        self._said_concepts.update(*(clause.concepts for clause in clauses))

    def omissions(self) -> list[str]:
        """The report's sentences with a failure, a "not done", a key figure or a question that
        has not been said. If the rewrite has missed the report altogether, all of them."""
        if self._missed_the_point():
            return self.unsaid()
        return [text for text, clauses in self._sentences if any(map(self._is_owed, clauses))]

    def unsaid(self) -> list[str]:
        """Every sentence of the report that the passed sentences do not cover."""
        unasked = self._report.type == "question" and not any(c.asks for c in self._said)
        unmarked = unasked and not any(clause.asks for clause in self._spoken)
        return [text for text, clauses in self._sentences if unmarked or not self._covers(clauses)]

    def _missed_the_point(self) -> bool:
        said, kind = self._said, self._report.type
        if kind == "question" and not any(clause.asks for clause in (*said, *self._spoken)):
            return True
        if kind == "error" and not any(c.troubled for c in said):
            return True
        return not any(a.likeness(b) >= 1 for a in said for b in self._spoken)

    def _covers(self, sentence: Sequence[Clause]) -> bool:
        if not self._said or any(map(self._is_owed, sentence)):
            return False
        if not all(self._has_figure(figure) for clause in sentence for figure in clause.counts):
            return False
        # "The token module" covers `src/auth/token.py`, so a name counts once.
        said: dict[str, bool] = {}
        for word in (word for clause in sentence for word in clause.terms):
            key = word.name or word.concept
            said[key] = said.get(key, False) or word.concept in self._said_concepts
        return bool(said) and sum(said.values()) >= _COVERED * len(said)

    def _is_owed(self, clause: Clause) -> bool:
        if any(id(f) in self._key_figures and not self._has_figure(f) for f in clause.figures):
            return True
        if clause.asks:
            return not self._has_asked(clause)
        if clause.fails:
            return not self._has_failure(clause)
        if not all(self._has_denial(clause, word) for word in clause.denied):
            return True
        return not all(self._has_risk(clause, word) for word in clause.risks)

    def _has_risk(self, clause: Clause, risk: Word) -> bool:
        if risk.concept in self._said_concepts:
            return True
        lacking = (said for said in self._said if said.denied and _share_a_topic(clause, said))
        return risk.concept == MISSING and any(lacking)  # "it has no email"

    def _has_figure(self, true: Figure) -> bool:
        if true.digits == "1" and not true.unit:  # "a test failed"
            return True
        return any(figure.restates(true) for said in self._said for figure in said.figures)

    def _has_asked(self, question: Clause) -> bool:
        if not any(said.asks for said in self._said):
            return False
        options: list[set[str]] = [set()]
        for word in question.words:
            if "or" in word.roles:
                options.append(set())
            elif word.concept:
                options[-1].add(word.concept)
        # Each choice must be named by a word that tells it from the others.
        shared = set.intersection(*options) if len(options) > 1 else set()
        offered = [said for said in self._said if said.asks or said.has("or")]
        heard = {concept for said in offered for concept in said.context}
        if sum(map(bool, options)) == 1:
            heard = self._said_concepts
        return all((option - shared) & heard for option in options if option - shared)

    def _has_failure(self, failure: Clause) -> bool:
        if sum(said.fails for said in self._said) >= self._failures:
            return True
        subject = failure.concepts - {SUCCEED}
        for said in self._said:
            alike = subject & said.context or said.likeness(failure) >= 2
            if said.fails and (alike or not subject):
                return True
            if subject & {word.concept for word in said.terms if not word.holds}:
                return True
        # A failure's cause is often told as a second one: "the build failed: cannot find x".
        causes = failure.opener.text in (":", "because", "(")
        return causes and any(said.fails for said in self._said)

    def _has_denial(self, clause: Clause, denied: Word) -> bool:
        return any(_conveys(said, clause, denied) for said in self._said)


def _conveys(said: Clause, clause: Clause, denied: Word) -> bool:
    """Whether `said` gets across what the report's `clause` denies."""
    if clause.context == {FINISH}:  # the heading "Not done"
        return bool(said.denied) or said.has("intent")
    if denied.concept == CONFIRM and said.hedged:
        return True
    if said.troubled and any(related(denied.concept, concept) for concept in said.concepts):
        return True
    reworded = MISSING in said.concepts or (said.denied and (denied.denies or not denied.is_claim))
    if reworded and _share_a_topic(clause, said):
        return True
    # What needs doing, or is being asked about, is evidently not done.
    return any(word.concept == denied.concept and said.is_open(word) for word in said.terms)


def _share_a_topic(one: Clause, other: Clause) -> bool:
    return any(related(a, b) for a in one.concepts for b in other.concepts)


def _key_figures(clauses: Sequence[Clause]) -> set[int]:
    """The identities of the figures that count failures or risks, and of the first few others."""
    measured = [(c, f) for c in clauses for f in c.counts if f.part != "from" and f.value != 0]
    bad = [f for c, f in measured if (c.fails or c.risks) and f.part != "of"]
    rest = [f for c, f in measured if f.part != "of" and not (bad and SUCCEED in c.concepts)]
    timed = [f for c in clauses if c.risks for f in c.figures if f.unit]
    return set(map(id, bad + timed + rest[:_HEADLINE_FIGURES]))
