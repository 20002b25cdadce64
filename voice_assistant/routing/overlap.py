"""What the microphone hears while the assistant speaks: a listener's noises, and its own echo."""

import re
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby

from voice_assistant.routing.control import meanings
from voice_assistant.text.language import known_languages, language
from voice_assistant.text.words import Words, contains, is_question, opening, phrases, words

_LISTENING = frozenset({"backchannel", "okay", "yes", "filler"})
_URGENT = ("stop", "no", "negation", "wait", "hush", "abort", "drop", "yes")
_ECHO_LIKENESS = 0.8
_FEWEST_WORDS_TO_BLUR = 3
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3})")


def is_backchannel(text: str) -> bool:
    """Whether this only shows that the user is listening: "mhm", "yeah", "okay"."""
    heard = meanings(text)
    return heard is not None and heard <= _LISTENING and not is_question(text)


def is_echo(heard: str, spoken: str) -> bool:
    """Whether the transcript `heard` is a stretch of `spoken`, the assistant's recent words."""
    said, source = _with_digits(heard), _with_digits(spoken)
    if not said or not source:
        return False
    if contains(source, said):
        return True
    if len(said) < _FEWEST_WORDS_TO_BLUR:
        return False
    likeness, stretch = _closest_stretch(said, source)
    return likeness >= _ECHO_LIKENESS and not _adds_a_point(said, stretch)


def _adds_a_point(said: Words, stretch: Words) -> bool:
    """A "stop", a "which" or another number is one word in many, so likeness would lose it."""
    pointed = [phrase for name in _URGENT for phrase in phrases("control")[name]]
    pointed.append(said[: opening(said, phrases("grammar")["questions"])])
    if any(word.isdigit() and word not in said for word in stretch):
        pointed += [(word,) for word in said if word.isdigit()]
    return any(each and contains(said, each) and not contains(stretch, each) for each in pointed)


def _closest_stretch(said: Words, source: Words) -> tuple[float, Words]:
    """Compares letters, as a misheard word keeps most of them but not always its spaces."""
    matcher = SequenceMatcher(b="".join(said), autojunk=False)
    anchor = SequenceMatcher(a=source, b=said, autojunk=False).find_longest_match()
    first = anchor.a - anchor.b
    best: tuple[float, Words] = (0.0, ())
    for start in range(max(0, first - 2), max(0, first) + 3):
        for end in range(first + len(said) - 2, first + len(said) + 3):
            matcher.set_seq1("".join(source[start:end]))
            if matcher.quick_ratio() >= max(best[0], _ECHO_LIKENESS):
                best = max(best, (matcher.ratio(), source[start:end]))
    return best


@cache
def _number_words() -> dict[str, int]:
    return {word: n for code in known_languages() for word, n in language(code).numbers.items()}


def _with_digits(text: str) -> Words:
    numbers = _number_words()
    result: list[str] = []
    for is_number, run in groupby(words(_THOUSANDS_COMMA.sub("", text)), numbers.__contains__):
        parts = list(run)
        result += [str(_value([numbers[word] for word in parts]))] if is_number else parts
    return tuple(result)


def _value(parts: list[int]) -> int:
    """[2, 100, 40, 1] is 241: a power of ten multiplies the smaller parts before it."""
    terms: list[int] = []
    for part in parts:
        smaller = 0
        while part >= 10 and str(part).rstrip("0") == "1" and terms and terms[-1] < part:
            smaller += terms.pop()
        terms.append(part * (smaller or 1))
    return sum(terms)
