"""The parts of a report that a listener may ask for."""

from collections import Counter
from collections.abc import Iterable

from host_shim.api import Embedder
from voice_assistant.briefing import answers, names
from voice_assistant.briefing.blocks import Block, parse
from voice_assistant.briefing.clauses import seconds
from voice_assistant.briefing.excerpt import excerpt
from voice_assistant.briefing.question import find_question
from voice_assistant.briefing.roles import judge
from voice_assistant.speaking.sentences import bounded

_SECTION_SECONDS, _LEAST_SECONDS = 25.0, 6.0


class Outline:
    """One report. Each method gives what to say, or `[]` if the report has no such thing."""

    def __init__(self, detail: str, language: str = "en") -> None:
        self._detail, self._language = detail, language
        self._parsed: list[Block] | None = None

    @property
    def _blocks(self) -> list[Block]:
        if self._parsed is None:
            self._parsed = parse(self._detail, self._language)
        return self._parsed

    def _excerpt(self) -> list[Block]:
        return parse(excerpt(self._detail), self._language)

    @property
    def sections(self) -> list[list[str]]:
        """The whole report in parts for "next" and "back", cut between blocks where it can be."""
        sections: list[list[str]] = []
        length, introduced = 0.0, False
        for block in self._blocks:
            opens = block.kind == "heading" or (
                length >= _LEAST_SECONDS and length + seconds(block.sentences) > _SECTION_SECONDS
            )
            for sentence in block.sentences:
                if not sections or (not introduced and (opens or length >= _SECTION_SECONDS)):
                    sections.append([])
                    length = 0.0
                sections[-1].append(sentence)
                length += seconds([sentence])
                # A heading or an introduction stays with what follows it.
                leads = block.kind == "heading" or sentence[-1] in ":："
                opens, introduced = False, leads and length < 2 * _SECTION_SECONDS
        return sections

    def question(self) -> list[str]:
        """What the report asks the user, with its options."""
        return _parts(find_question(self._excerpt()).sentences)

    def options(self) -> list[str]:
        """The question's options, or the sentence that joins them with "or"."""
        return _parts(find_question(self._excerpt()).options)

    def files(self) -> list[str]:
        """The paths that it names, as written but without line numbers."""
        return names.files(self._blocks)

    def names(self) -> list[str]:
        """Its code spans, files and identifiers, as written, in order of first use."""
        return names.names(self._blocks)

    def failures(self, embedder: Embedder | None = None) -> list[str]:
        """The sentences that tell of a failure."""
        statements = judge(self._excerpt(), embedder)
        return _parts(dict.fromkeys(s.text for s in statements if s.problem == "failure"))

    def table(self) -> list[str]:
        """Every row of every table, with its column names."""
        return _said(block for block in self._blocks if block.kind == "row")

    def step(self, n: int) -> list[str]:
        """Item `n` with all that it holds, from the longest numbered list that has one."""
        numbered = [block for block in self._blocks if block.number is not None]
        sizes = Counter(block.group for block in numbered)
        found = [block for block in numbered if block.number == n]
        if not found:
            return self._numbered_section(n)
        item = max(found, key=lambda b: (not b.is_nested, sizes[b.group]))
        return _said(block for block in self._blocks if block is item or block.is_within(item))

    def _numbered_section(self, n: int) -> list[str]:
        for heading in self._blocks:
            if heading.kind == "heading" and heading.ordinal == n:
                return _said(b for b in self._blocks if heading in (b, b.heading))
        return []

    def answer(self, question: str, embedder: Embedder | None = None) -> list[str]:
        """Its sentences that answer the question, only if it really says."""
        return _parts(answers.answer(question, judge(self._excerpt(), embedder), embedder))


def _said(blocks: Iterable[Block]) -> list[str]:
    return [sentence for block in blocks for sentence in block.sentences]


def _parts(statements: Iterable[str]) -> list[str]:
    return [part for statement in statements for part in bounded(statement)]
