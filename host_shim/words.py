"""Text as a search sees it. Every store gets the same words, and none is an operator."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

# Thai, kana and Chinese are written without spaces, and Korean joins particles to its words.
# Stored indexes were cut by these ranges, so a change would hide old events from a search.
_UNSPACED = "\u0e01-\u0e30\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_RUN = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_TERM_CHARS = 64
_EXCERPT_CHARS = 200
_LEAD_IN_CHARS = 50


def index_terms(text: str) -> list[str]:
    """Words; in a script without spaces, each character and each pair of neighbours."""
    return list(dict.fromkeys(_terms(text, single_characters=True)))


def query_terms(text: str) -> list[str]:
    return list(dict.fromkeys(_terms(text, single_characters=False)))


def one_line(text: str, length: int) -> str:
    line = _CONTROLS.sub(" ", text).strip()
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def excerpt(text: str, terms: Sequence[str]) -> str:
    """A line of the text around the first of the terms that it has."""
    start = 0
    if len(text) > _EXCERPT_CHARS:
        places = (re.search(re.escape(term), text, re.IGNORECASE) for term in terms)
        start = max(0, next((place.start() for place in places if place), 0) - _LEAD_IN_CHARS)
    return ("…" if start else "") + one_line(text[start:], _EXCERPT_CHARS)


def _terms(text: str, *, single_characters: bool) -> Iterator[str]:
    for run in _RUN.finditer(_folded(text)):
        if not run[1]:
            yield run[0][:_TERM_CHARS]
            continue
        if single_characters or len(run[1]) == 1:
            yield from run[1]
        yield from map("".join, pairwise(run[1]))


def _folded(text: str) -> str:
    """Without case, accents or differences of width."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text)
        marks = {ord(each): None for each in set(text) if unicodedata.category(each)[0] == "M"}
        text = unicodedata.normalize("NFC", text.translate(marks))
    return text.casefold()
