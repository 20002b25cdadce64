"""Good news that the report does not give. Entailment models are too ready to accept it: for them
"41 tests passed and 2 failed" entails "the tests passed", and "probably X" entails "X"."""

from collections.abc import Iterator, Sequence

from voice_assistant.factcheck.clauses import Clause
from voice_assistant.factcheck.evidence import Evidence


def overclaims(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    hedged = any(clause.has("hedge") or clause.is_open for clause in sentence)
    for clause in sentence:
        if not (clause.is_open or clause.troubled or clause.has("not")):
            yield from _success(clause, report)
            yield from _denied_deeds(clause, report)
        if not (hedged or clause.denied):
            yield from _lost_doubt(clause, report)


def _success(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.terms:
        if "success" not in word.roles or not (sources := report.closest(clause, word)):
            continue
        if all(source.fails for source, _ in sources):
            yield f'the report denies "{word.text}"'
        counted = all(source.counts for source, _ in sources) and not clause.counts
        if counted and any(other.fails and other.counts for other in report.clauses):
            yield f'in the report, "{word.text}" holds only in part'


def _denied_deeds(clause: Clause, report: Evidence) -> Iterator[str]:
    """Catch "I pushed it" for "I did not push" and for "the push failed"."""
    for word in clause.terms:
        sources = report.closest(clause, word) if word.deed else []
        if sources and all(
            true in source.denied or (source.fails and not true.deed) for source, true in sources
        ):
            yield f'the report denies "{word.text}"'


def _lost_doubt(clause: Clause, report: Evidence) -> Iterator[str]:
    source = max(report.clauses, key=clause.likeness, default=clause)
    for word in clause.terms if source.has("hedge") else ():
        uses = report.mentions.get(word.concept, ())
        if uses and all(use.has("hedge") for use, _ in uses):
            yield f'the report is not sure of "{word.text}"'
