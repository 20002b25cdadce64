"""What words mean to the check. All languages load together, as reports mix them."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from voice_assistant.text.scripts import CJK
from voice_assistant.text.stems import stem, uninflected

_PIECE = re.compile(rf"[{CJK}]|[^\s{CJK}]+")
_LONGEST_PHRASE = 4

Phrase = tuple[str, ...]


def _phrases(table: Mapping[str, str]) -> Iterator[tuple[str, Phrase]]:
    for name, listed in table.items():
        for phrase in listed.split(","):
            yield name, tuple(map(uninflected, _PIECE.findall(phrase)))


class Lexicon:
    def __init__(self, languages: Sequence[Mapping[str, Any]]) -> None:
        self.roles: dict[Phrase, set[str]] = defaultdict(set)
        self.concepts: dict[Phrase, str] = {}
        self.units: dict[Phrase, str] = {}
        self._respellings: list[tuple[re.Pattern[str], str]] = []
        for language in languages:
            for role, phrase in _phrases(language["roles"]):
                self.roles[phrase].add(role)
            for concept, phrase in _phrases(language.get("english", {})):
                self.concepts[phrase] = stem(concept)
            self.units |= {phrase: unit for unit, phrase in _phrases(language["units"])}
            self._respellings += [(re.compile(a, re.I), b) for a, b in language["respell"].items()]

    def respell(self, text: str) -> str:
        for pattern, plainer in self._respellings:
            text = pattern.sub(plainer, text)
        return text

    def phrase_at(self, stems: Sequence[str], start: int) -> Phrase:
        """The longest listed phrase that begins at `start`, or else the word there."""
        phrases = (tuple(stems[start : start + n]) for n in range(_LONGEST_PHRASE, 0, -1))
        return next((p for p in phrases if p in self.roles or p in self.concepts), (stems[start],))


@cache
def lexicon() -> Lexicon:
    folder = files("voice_assistant.factcheck") / "vocabulary"
    paths = sorted(folder.iterdir(), key=lambda path: path.name)
    return Lexicon([tomllib.loads(path.read_text(encoding="utf-8")) for path in paths])
