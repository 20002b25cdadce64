"""Follows one rewrite: what it may not say, and what it has yet to say."""

from collections.abc import Iterator

from voice_assistant.events import ReportType
from voice_assistant.factcheck.claims import overclaims
from voice_assistant.factcheck.clauses import Clause, read_clauses
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.exact import exact_objections
from voice_assistant.factcheck.fallback import fallback_objections
from voice_assistant.factcheck.judge import Judge
from voice_assistant.factcheck.omissions import Coverage
from voice_assistant.factcheck.substitution import substitution
from voice_assistant.text.language import language_code
from voice_assistant.text.scripts import CJK_CHARACTER

# Chosen on the tuning pairs. A judge doubts a free rewording too soon, and trusts a near quotation
# too soon, so a sentence with one word out of place must convince it more.
_FOLLOWS, _SURELY_FOLLOWS = 0.2, 0.9
_SUSPECT_SUBSTITUTION, _PLAIN_SUBSTITUTION = 3, 5
_CONVEYED = 0.4
_SECOND_OPINIONS = 8
"""The rest of a report waits for them, so a long report gets only this many."""


class FactCheck:
    """Compares a rewrite with its report, and errs towards objecting.

    Numbers and names must match exactly. Meaning is left to `judge`, or to a few rules if there is
    none or the text is not English. With a judge each method blocks, so call it in a thread.
    """

    def __init__(
        self,
        detail: str,
        type: ReportType,
        request: str = "",
        language: str = "en",
        judge: Judge | None = None,
    ) -> None:
        self._report = Evidence(detail, type, request, language)
        self._texts = {text for text, _ in self._report.sentences}
        self._judge = judge if language_code(language) == "en" else None
        self._language = language
        self._said: list[str] = []

    def objection(self, sentence: str) -> str | None:
        """Why the rewrite's next sentence must not be played. With None, it counts as said."""
        quoted = sentence in self._texts
        if not quoted and (reason := next(self._objections(sentence), None)):
            return reason
        self.count_as_said(sentence)
        return None

    def count_as_said(self, sentence: str) -> None:
        """Take a sentence that has passed before, without checking it again."""
        self._said.append(sentence)

    def omissions(self) -> list[str]:
        """The report's sentences with a failure, a "not done", a risk, a key figure or a question
        that has not been said. If the rewrite has missed the report altogether, all of them."""
        return [text for text in self._coverage().omissions() if text not in self._said]

    def unsaid(self) -> list[str]:
        """Every sentence of the report that the passed sentences do not cover."""
        return [text for text in self._coverage().unsaid() if text not in self._said]

    def _objections(self, sentence: str) -> Iterator[str]:
        clauses, report = read_clauses(sentence), self._report
        yield from exact_objections(clauses, report)
        yield from overclaims(clauses, report)
        premise = report.premise(clauses)
        # Chinese is read by the character, and its runs are no runs of words.
        swapped = (
            0 if CJK_CHARACTER.search(sentence) else substitution(clauses, read_clauses(premise))
        )
        chance = self._entailment(premise, sentence)
        if chance is None:
            yield from fallback_objections(clauses, report)
            if swapped >= _PLAIN_SUBSTITUTION:
                yield "a word stands where the report has another"
        elif chance < (_SURELY_FOLLOWS if swapped >= _SUSPECT_SUBSTITUTION else _FOLLOWS):
            yield "it does not follow from the report"

    def _entailment(self, premise: str, hypothesis: str) -> float | None:
        if self._judge is None or CJK_CHARACTER.search(premise + hypothesis):
            return None
        return self._judge.entailment(premise, hypothesis)

    def _coverage(self) -> Coverage:
        said = Evidence("\n\n".join(self._said), self._report.type, "", self._language)
        turns = iter(range(_SECOND_OPINIONS if self._said else 0))

        def conveyed(clause: Clause) -> bool:
            if next(turns, None) is None:
                return False
            claim = " ".join(word.text for word in clause.words)
            return (self._entailment(said.premise([clause]), f"{claim}.") or 0) >= _CONVEYED

        return Coverage(self._report, said.spoken, conveyed)
