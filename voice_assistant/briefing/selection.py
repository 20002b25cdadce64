"""Chooses the sentences of a report that a listener must hear."""

from dataclasses import dataclass

from host_shim.api import Embedder
from voice_assistant.briefing.blocks import parse
from voice_assistant.briefing.question import find_question
from voice_assistant.briefing.roles import role
from voice_assistant.events import ReportType
from voice_assistant.speaking.speakable import speakable


@dataclass(frozen=True)
class Brief:
    sentences: list[str]
    whole: bool
    """Nothing was left out."""


def brief(
    detail: str,
    type: ReportType | None,
    request: str = "",
    language: str = "en",
    embedder: Embedder | None = None,
) -> Brief:
    """The outcome, what failed, what is not done, the risks, and last the question."""
    if len(detail) < 240:
        return Brief(speakable(detail, language), whole=True)
    blocks = parse(detail, language)
    question = find_question(blocks).sentences
    prose = [block for block in blocks if block.kind not in ("heading", "code")]
    said = [s for block in prose[:200] for s in block.sentences if s not in question][:200]
    chosen = said[:1] + [s for s in said[1:] if role(s, embedder) != "detail"]
    return Brief(chosen + question, whole=len(prose) == len(blocks) and chosen == said)
