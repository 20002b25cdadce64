"""The parts of a report that a listener may ask for."""

import re
from functools import cached_property

from host_shim.api import Embedder
from voice_assistant.briefing.blocks import Block, parse
from voice_assistant.briefing.question import find_question
from voice_assistant.briefing.roles import role


class Outline:
    """One report. Each method gives sentences to speak, or `[]` if the report has no such thing."""

    def __init__(self, detail: str, language: str = "en") -> None:
        self._blocks = parse(detail, language)

    @cached_property
    def sections(self) -> list[list[str]]:
        sections: list[list[str]] = []
        for block in self._blocks:
            if not sections or block.kind == "heading" or sum(map(len, sections[-1])) > 250:
                sections.append([])
            sections[-1] += block.sentences
        return [section for section in sections if section]

    def question(self) -> list[str]:
        return find_question(self._blocks).sentences

    def options(self) -> list[str]:
        return find_question(self._blocks).options

    def files(self) -> list[str]:
        return [name for name in self.names() if re.search(r"\w\.[a-z]{1,4}$", name)]

    def failures(self, embedder: Embedder | None = None) -> list[str]:
        return [s for s in _said(self._blocks[:200]) if role(s, embedder) == "failure"]

    def table(self) -> list[str]:
        return _said([block for block in self._blocks if block.kind == "row"])

    def step(self, n: int) -> list[str]:
        return _said([block for block in self._blocks if block.number == n][:1])

    def names(self) -> list[str]:
        prose = (block.markdown for block in self._blocks if block.kind != "code")
        return list(dict.fromkeys(n for text in prose for n in re.findall("`([^`]+)`", text)))

    def answer(self, question: str, embedder: Embedder | None = None) -> list[str]:
        said = _said(self._blocks[:200])
        scores = embedder.similarities(question, said) if embedder else []
        return [s for s, score in zip(said, scores, strict=False) if score > 0.6][:2]


def _said(blocks: list[Block]) -> list[str]:
    return [sentence for block in blocks for sentence in block.sentences]
