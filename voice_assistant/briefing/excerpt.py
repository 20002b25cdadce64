"""Cuts a huge report down to what is worth parsing and judging: its ends, and likely problems."""

import re
from functools import cache

from voice_assistant.briefing.blocks import visible
from voice_assistant.briefing.classifier import scores
from voice_assistant.briefing.roles import concern
from voice_assistant.briefing.wording import examples
from voice_assistant.speaking.marks import TROUBLE

_FENCED = re.compile(r"^ *(`{3,}|~{3,})[^`\n]*\n.*?(?:^ *\1|\Z)", re.S | re.M)
# A line, or a sentence of a long line.
_PIECE = re.compile(r"[^\n]{1,300}(?:\n+|\Z)|[^\n]{1,300}?(?:[.!?] |[。！？])|[^\n]{1,300}")
_WORD = re.compile(r"[a-z']+|[^\x00-\x7f]")
_ENDS, _MIDDLE = 60, 80


def excerpt(detail: str) -> str:
    """Markdown of about 200 lines or sentences. A shorter report comes back as it is."""
    if len(detail) < 4000:
        return detail
    pieces = _PIECE.findall(_FENCED.sub("", visible(detail)))
    if len(pieces) <= 2 * _ENDS + _MIDDLE:
        return detail
    middle = range(_ENDS, len(pieces) - _ENDS)
    likely = set(sorted(middle, key=lambda at: -_suspicion(pieces[at]))[:_MIDDLE])
    kept, heading = [], ""
    for at, piece in enumerate(pieces):
        if at in likely or at not in middle:
            kept += [heading, piece]
            heading = ""
        elif piece.startswith("#"):
            heading = f"\n\n{piece}"
        elif not piece.startswith("|"):  # A table's rows must stay together.
            heading = heading or "\n\n"
    return "".join(kept)


def _suspicion(piece: str) -> float:
    if "[ ]" in piece or not TROUBLE.isdisjoint(piece):
        return 2.0
    weights = _weights()
    return max((weights.get(word, 0.0) for word in _WORD.findall(piece.lower())), default=0.0)


@cache
def _weights() -> dict[str, float]:
    """How much each word of the examples sounds like a problem by itself."""
    known = {word for _, text in examples("sentence") for word in _WORD.findall(text.lower())}
    return {word: concern(scores("sentence", word)) for word in known}
