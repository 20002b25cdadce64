"""Utterances as plain words, and the phrases of every language file in the same form."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Literal

from voice_assistant.text.language import known_languages, language
from voice_assistant.text.scripts import CJK, CJK_CHARACTER

Words = tuple[str, ...]
Table = Literal["control", "report", "examples", "grammar"]

_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_APOSTROPHE = re.compile("['’ʼ`]")
_CLAUSE_END = re.compile("[,.;!，。；！]")
_LONGEST_PHRASE = 24
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")


def words(text: str) -> Words:
    """The words without case, punctuation or drawn-out letters ("Ummm")."""
    plain = _APOSTROPHE.sub("", unicodedata.normalize("NFKC", text).casefold())
    return tuple(_WORD.findall(_DRAWN_OUT.sub(r"\1", plain)))


def is_unspaced(word: str) -> bool:
    return bool(CJK_CHARACTER.match(word))


def clauses(text: str) -> list[str]:
    return _CLAUSE_END.split(text)


def is_question(text: str) -> bool:
    return "?" in unicodedata.normalize("NFKC", text)


def ends_in_question(text: str) -> bool:
    return is_question(text.rstrip()[-1:])


@cache
def phrases(table: Table) -> Mapping[str, frozenset[Words]]:
    """One table of all the language files together, since people switch language unannounced."""
    merged: dict[str, frozenset[Words]] = {}
    for code in known_languages():
        for name, entries in getattr(language(code), table).items():
            merged[name] = merged.get(name, frozenset()) | {words(entry) for entry in entries}
    return merged


def contains(said: Words, phrase: Words) -> bool:
    return f" {' '.join(phrase)} " in f" {' '.join(said)} "


def contains_any(said: Words, wanted: Iterable[Words]) -> bool:
    line = f" {' '.join(said)} "
    return any(f" {' '.join(phrase)} " in line for phrase in wanted)


def opening(said: Words, wanted: Iterable[Words]) -> int:
    """The length of the longest of these phrases that `said` opens with, or 0."""
    known = wanted if isinstance(wanted, frozenset) else frozenset(wanted)
    return next((n for n in range(min(len(said), _LONGEST_PHRASE), 0, -1) if said[:n] in known), 0)
