"""Which sentences of a report a rewrite has told, and which of the others must still be said."""

from collections.abc import Callable, Sequence

from voice_assistant.factcheck.clauses import Clause
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.words import OUTCOME

# The figures that open a report are its point. Later ones a summary may drop.
_HEADLINE_FIGURES = 2
# The share of a sentence's concepts that must have been said for it to count as said.
_COVERED = 0.6


class Coverage:
    """Compares what has been said with the report. `conveyed` is a second opinion on a clause."""

    def __init__(
        self, report: Evidence, said: Sequence[Clause], conveyed: Callable[[Clause], bool]
    ) -> None:
        self._report, self._said, self._conveyed = report, said, conveyed
        self._concepts = {concept for clause in said for concept in clause.concepts}
        self._key_figures = _key_figures(report.spoken)
        self._asked = any(clause.asks for clause in said)
        self._lost_question = report.type == "question" and not (
            self._asked or any(clause.asks for clause in report.spoken)
        )
        failures = sum(clause.fails for clause in report.spoken)
        self._told_all_failures = sum(clause.fails for clause in said) >= failures

    def omissions(self) -> list[str]:
        if self._missed_the_point():
            return self.unsaid()
        return [text for text, clauses in self._report.sentences if any(map(self._owes, clauses))]

    def unsaid(self) -> list[str]:
        sentences = self._report.sentences
        return [
            text for text, clauses in sentences if self._lost_question or not self._covers(clauses)
        ]

    def _missed_the_point(self) -> bool:
        if self._report.type == "error" and not any(said.troubled for said in self._said):
            return True
        alike = (a.likeness(b) >= 1 for a in self._said for b in self._report.spoken)
        return self._lost_question or not any(alike)

    def _covers(self, sentence: Sequence[Clause]) -> bool:
        if not all(self._has_figure(figure) for clause in sentence for figure in clause.counts):
            return False
        # "The token module" covers `src/auth/token.py`, so a name counts once.
        said: dict[str, bool] = {}
        for word in (word for clause in sentence for word in clause.terms):
            key = word.name or word.concept
            said[key] = said.get(key, False) or word.concept in self._concepts
        enough = bool(said) and sum(said.values()) >= _COVERED * len(said)
        return enough and not any(map(self._owes, sentence))

    def _owes(self, clause: Clause) -> bool:
        if any(id(f) in self._key_figures and not self._has_figure(f) for f in clause.figures):
            return True
        if clause.asks:
            return not self._has_asked(clause)
        return clause.troubled and not (self._has_trouble(clause) or self._conveyed(clause))

    def _has_figure(self, true: Figure) -> bool:
        if true.digits == "1" and not true.unit:  # "a test failed"
            return True
        return any(figure.restates(true) for said in self._said for figure in said.figures)

    def _has_asked(self, question: Clause) -> bool:
        options: list[set[str]] = [set()]
        for word in question.words:
            if "or" in word.roles:
                options.append(set())
            elif word.concept:
                options[-1].add(word.concept)
        if sum(map(bool, options)) < 2:
            return self._asked
        # Each choice must be named by a word that tells it from the others.
        shared = set.intersection(*options)
        heard = {concept for said in self._said if said.asks for concept in said.concepts}
        return self._asked and all(own & heard for each in options if (own := each - shared))

    def _has_trouble(self, clause: Clause) -> bool:
        """Whether bad news on the same subject has been told."""
        troubles = [said for said in self._said if said.troubled]
        if clause.fails:
            subject = clause.concepts - {OUTCOME}
            alike = (subject & said.context or clause.likeness(said) >= 2 for said in troubles)
            return self._told_all_failures or any(alike)
        wanted = {word.concept for word in (*clause.denied, *clause.risks)}
        untold = wanted.difference(*(said.concepts for said in troubles))
        # "I did not modify the code" tells "I did not change the code".
        reworded = (said.denied and said.concepts & clause.concepts for said in troubles)
        return not untold or (len(wanted) == 1 and bool(clause.denied) and any(reworded))


def _key_figures(clauses: Sequence[Clause]) -> set[int]:
    """The identities of the figures that count failures or risks, and of the first few others."""
    counts = ((c, f) for c in clauses for f in c.counts if f.value != 0)
    measured = [(c, f) for c, f in counts if f.part not in ("from", "of")]
    bad = [f for c, f in measured if c.fails or c.risks]
    rest = [f for c, f in measured if not (bad and OUTCOME in c.concepts and not c.fails)]
    timed = [f for c in clauses if c.risks for f in c.figures if f.unit]
    return set(map(id, bad + timed + rest[:_HEADLINE_FIGURES]))
