"""Cuts a sentence into words, and says what each one is."""

import re
import unicodedata
from collections.abc import Iterator, Set
from dataclasses import dataclass

from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.lexicon import Phrase, lexicon
from voice_assistant.text.numbers import DIGITS, read_number
from voice_assistant.text.scripts import CJK, CJK_CHARACTER
from voice_assistant.text.stems import stem, uninflected

OUTCOME = "(outcome)"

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
    """Its stem. Empty for grammar and numbers, and `OUTCOME` for any success or failure."""
    roles: Set[str] = frozenset()
    figure: Figure | None = None
    name: str = ""
    """The whole name or identifier that it is part of."""
    deed: bool = False
    """Whether it tells of something done, as a past form does."""
    negated: bool = False

    @property
    def holds(self) -> bool:
        """False for "not pushed", "failed" and "did not pass". True for "no errors"."""
        return ("failure" in self.roles) == self.negated


def name_parts(text: str) -> list[str]:
    return [part.lower() for part in _PART.findall(text)]


def read_words(sentence: str) -> list[Word]:
    plain = lexicon().respell(unicodedata.normalize("NFKC", sentence).replace("’", "'"))
    tokens = [match[match.lastindex or 0] for match in _TOKEN.finditer(plain)]
    lower, stems = [token.lower() for token in tokens], list(map(uninflected, tokens))
    chinese = bool(CJK_CHARACTER.search(plain))  # There, a word in Latin letters is a name.
    words: list[Word] = []
    at = 0
    while at < len(tokens):
        token, phrase = tokens[at], lexicon().phrase_at(stems, at)
        end = at + len(phrase)
        number = read_number(lower, at) if len(phrase) == 1 else None
        if number and not _pronoun(lower, at, number):
            unit, end = _unit(stems, number[1])
            words.append(Word(" ".join(tokens[at:end]), figure=_figure(number[0], unit, words)))
        elif token in _PUNCTUATION or token == "#":
            words.append(Word(token, roles={"label" if token == "#" else "break"}))
        elif _IDENTIFIER.search(token):
            words += _identifier(token)
        elif listed := _listed(" ".join(tokens[at:end]), phrase):
            words.append(listed)
        else:
            opens = not words or words[-1].text in _PUNCTUATION - {","}
            named = token[0].isupper() and (not opens or token.isupper()) and len(token) > 1
            words += _plain(token, named or (chinese and token.isascii()))
        at = end
    return words


def _listed(text: str, phrase: Phrase) -> Word | None:
    roles = lexicon().roles.get(phrase, set())
    if concept := lexicon().concepts.get(phrase):
        return Word(text, concept, roles, deed=not roles)
    if not roles:
        return None
    if roles & {"success", "failure"}:
        return Word(text, OUTCOME, roles)
    return Word(text, stem(text) if roles & {"risk", "label"} else "", roles)


def _plain(token: str, named: bool) -> list[Word]:
    if named:
        return [Word(token, stem(token), name=token)]
    if undone := _UNDONE.fullmatch(token.lower()):
        return [Word("not", roles={"not"}), Word(undone[1], stem(undone[1]), deed=True)]
    return [Word(token, stem(token), deed=token.endswith("ed"))]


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
            yield Word(part, stem(part), name=token)
