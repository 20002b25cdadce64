"""What needs no judgement: a sentence's numbers and names must be its report's."""

from collections.abc import Iterator, Sequence

from voice_assistant.factcheck.clauses import Clause
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.words import Word, name_parts


def exact_objections(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    for word in (word for clause in sentence for word in clause.words):
        if word.name:
            if not _is_named(word, report):
                yield f"the report does not name {word.name}"
        elif figure := word.figure:
            # "Zero" may stand for "no", and "one" for "a".
            loose = not figure.unit and (figure.digits == "0" or word.text.lower() == "one")
            if not loose and not any(map(figure.restates, report.figures)):
                yield f"the report has no figure {word.text}"
    if any(clause.asks for clause in sentence) and not report.asks:
        yield "the report asks no question"


def _is_named(word: Word, report: Evidence) -> bool:
    parts = name_parts(word.name)
    spelled = any(f" {joint.join(parts)} " in report.spelling for joint in (" ", ""))
    return spelled or (word.name.isalpha() and word.concept in report.concepts)
