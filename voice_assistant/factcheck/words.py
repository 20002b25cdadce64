"""Cuts a sentence into words, and says what each one is."""

import re
import unicodedata
from collections.abc import Iterator, Set
from dataclasses import dataclass

from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.lexicon import lexicon
from voice_assistant.text.numbers import DIGITS, read_number
from voice_assistant.text.scripts import CJK, CJK_CHARACTER
from voice_assistant.text.stems import uninflected

_LETTER = rf"[^\W\d_{CJK}]"
_TOKEN = re.compile(
    rf"(?:\bv(?=\d))?({DIGITS})(?:(?:st|nd|rd|th)\b)?"
    rf"|({_LETTER}(?:{_LETTER}|\d|(?:[._/+]+|::?)(?={_LETTER}|\d))*)"
    rf"|([{CJK}%#,;:.!?()。、—]|(?<= )-(?= ))"
)
_IDENTIFIER = re.compile(r"[._/:+\d]|[a-z][A-Z]")
_PART = re.compile(rf"\d+(?:\.\d+)*|[A-Z]+(?![a-z])|[A-Z]?(?:(?![A-Z]){_LETTER})+")
_UNDONE = re.compile(r"un(?!der|install|lock|block|pack|zip)(\w{3,}ed)")
_PUNCTUATION = frozenset(",;:.!?()。、—-")


@dataclass(eq=False)
class Word:
    text: str
    concept: str = ""
    """What it is about, the same for all its synonyms. Empty for grammar and numbers."""
    roles: Set[str] = frozenset()
    figure: Figure | None = None
    name: str = ""
    """The whole name or identifier that it is part of."""
    past: bool = False
    denies: bool = False
    negated: bool = False
    """Whether a "not" or a failure in its clause reaches it."""

    @property
    def holds(self) -> bool:
        return self.denies == self.negated

    @property
    def under_way(self) -> bool:
        return self.text.partition(" ")[0].endswith("ing") and self.concept != uninflected(
            "succeed"
        )

    @property
    def is_claim(self) -> bool:
        return self.concept in lexicon().claims and not self.name

    @property
    def is_risk(self) -> bool:
        return self.concept in lexicon().kinds["risks"] and not self.name

    @property
    def is_light(self) -> bool:
        return self.concept in lexicon().kinds["light"]

    @property
    def is_exact(self) -> bool:
        return self.concept in lexicon().kinds["exact"]


def name_parts(text: str) -> list[str]:
    return [part.lower() for part in _PART.findall(text)]


def read_words(sentence: str) -> list[Word]:
    known = lexicon()
    plain = known.respell(unicodedata.normalize("NFKC", sentence).replace("’", "'"))
    tokens = [match[match.lastindex or 0] for match in _TOKEN.finditer(plain)]
    lower = [token.lower() for token in tokens]
    stems = [known.past.get(uninflected(token), uninflected(token)) for token in tokens]
    chinese = bool(CJK_CHARACTER.search(plain))  # there, a word in Latin letters is a name
    words: list[Word] = []
    at = 0
    while at < len(tokens):
        token = tokens[at]
        entry, length = known.look_up(stems, at)
        if length == 1 and (number := read_number(lower, at)) and not _pronoun(lower, at, number):
            digits, end = number
            unit, end = _unit(stems, end)
            words.append(Word(" ".join(tokens[at:end]), figure=_figure(digits, unit, words)))
            at = end
            continue
        text = " ".join(tokens[at : at + length])
        past = any(
            t.endswith("ed") or uninflected(t) in known.past for t in lower[at : at + length]
        )
        if token in _PUNCTUATION or token == "#":
            words.append(Word(token, roles={"label" if token == "#" else "break"}))
        elif _IDENTIFIER.search(token):
            words += _identifier(token)
        elif entry:
            words.append(Word(text, entry.concept, entry.roles, past=past, denies=entry.denies))
        elif undone := _UNDONE.fullmatch(lower[at]):
            words.append(Word(token, _concept(undone[1]), past=True, denies=True))
        else:
            opens = not words or words[-1].text in _PUNCTUATION - {","}
            named = token[0].isupper() and (not opens or token.isupper()) and len(token) > 1
            named = named or (chinese and token.isascii())
            words.append(Word(token, stems[at], name=token if named else "", past=past))
        at += length
    return words


def _pronoun(lower: list[str], at: int, number: tuple[str, int]) -> bool:
    """Tell "the old one" and 一个问题 from a count."""
    if number != ("1", at + 1) or lower[at] == "1":
        return False
    if lower[at] == "一":
        return not {"失", "错", "秒", "分", "天", "小"} & set(lower[at + 1 : at + 5])
    return bool({"the", "that", "this", "which", "a", "each"} & set(lower[max(at - 2, 0) : at]))


def _unit(stems: list[str], start: int) -> tuple[str, int]:
    for length in (3, 2, 1):
        phrase = tuple(stems[start : start + length])
        if unit := lexicon().units.get(phrase):
            return unit, start + len(phrase)
    return "", start


def _figure(digits: str, unit: str, before: list[Word]) -> Figure:
    leading = [word for word in before[-3:] if word.text.lower() not in ("a", "the", "just", "有")]
    last = leading.pop() if leading else Word("")
    bound = next((role for role in ("roughly", "above", "below") if role in last.roles), "")
    if bound and leading:
        last = leading.pop()
    # "down to" and "up to" end in a word that gives the figure its part.
    roles = {*last.roles, last.text.lower().rpartition(" ")[2]}
    part = next((role for role in ("from", "to", "of", "took") if role in roles), "")
    if part == "of" and not any(word.figure for word in before[-4:]):
        part = ""
    if part == "took" and not unit:
        part = ""
    version = digits.count(".") > 1 or ("." in digits and not unit and not bound)
    label = version or bool(re.match(r"0\d", digits)) or ("label" in last.roles and not unit)
    numbered = last.name.isalpha() and not (unit or bound)  # "Node 22"
    return Figure(digits, unit, bound, part, label or numbered)


def _identifier(token: str) -> Iterator[Word]:
    """The words inside `src/auth/token.py:88`. None of them negates or claims anything."""
    for part in name_parts(token):
        if part[0].isdigit():
            yield Word(part, figure=Figure(part, label=True), name=token)
        else:
            yield Word(part, _concept(part), name=token)


def _concept(word: str) -> str:
    entry, _ = lexicon().look_up([uninflected(word)], 0)
    return entry.concept if entry else uninflected(word)
