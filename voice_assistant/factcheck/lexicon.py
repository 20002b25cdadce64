"""What words mean to the check. All languages load together, as reports mix them."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from voice_assistant.text.scripts import CJK
from voice_assistant.text.stems import uninflected

_PIECE = re.compile(rf"[{CJK}]|[^\s{CJK}]+")
_LONGEST_PHRASE = 5


@dataclass
class Entry:
    """The meaning of a word or phrase: a concept, or the parts it can play in a sentence."""

    concept: str = ""
    roles: set[str] = field(default_factory=set)
    denies: bool = False
    """Whether it says that the concept does not hold, as "unchanged" does."""


def _phrases(table: Mapping[str, str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for name, listed in table.items():
        for phrase in listed.split(","):
            yield name, tuple(map(uninflected, _PIECE.findall(phrase)))


class Lexicon:
    def __init__(self, languages: Sequence[Mapping[str, Any]]) -> None:
        self._entries: dict[tuple[str, ...], Entry] = {}
        self._respellings: list[tuple[re.Pattern[str], str]] = []
        self.claims: set[str] = set()
        self.kinds: dict[str, set[str]] = {}
        self.past: dict[str, str] = {}
        self.units: dict[tuple[str, ...], str] = {}
        for language in languages:
            self._learn(language)

    def _learn(self, language: Mapping[str, Any]) -> None:
        for role, phrase in _phrases(language["roles"]):
            self._entries.setdefault(phrase, Entry()).roles.add(role)
        for table in ("synonyms", "claims", "denials"):
            for concept, phrase in _phrases(language[table]):
                entry = self._entries.setdefault(phrase, Entry())
                entry.concept, entry.denies = uninflected(concept), table == "denials"
        for phrase, entry in self._entries.items():
            if entry.roles <= {"label", "named"}:  # nouns, whatever else they do
                entry.concept = entry.concept or " ".join(phrase)
        self.claims.update(map(uninflected, language["claims"]))
        for kind, (word,) in _phrases(language["kinds"]):
            self.kinds.setdefault(kind, set()).add(word)
        self.past |= {form: uninflected(verb) for verb, (form,) in _phrases(language["past"])}
        self.units |= {phrase: unit for unit, phrase in _phrases(language["units"])}
        self._respellings += [(re.compile(a, re.I), b) for a, b in language["respell"].items()]

    def respell(self, text: str) -> str:
        for pattern, plainer in self._respellings:
            text = pattern.sub(plainer, text)
        return text

    def look_up(self, stems: Sequence[str], start: int) -> tuple[Entry | None, int]:
        """The longest entry that begins at `start`, and how many words it takes."""
        for length in range(min(_LONGEST_PHRASE, len(stems) - start), 0, -1):
            if entry := self._entries.get(tuple(stems[start : start + length])):
                return entry, length
        return None, 1


@cache
def lexicon() -> Lexicon:
    folder = files("voice_assistant.factcheck") / "vocabulary"
    paths = sorted(folder.iterdir(), key=lambda path: path.name)
    return Lexicon([tomllib.loads(path.read_text(encoding="utf-8")) for path in paths])
