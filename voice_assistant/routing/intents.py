"""What an utterance is about, from its grammar, its cue words and the examples it is like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from host_shim.api import Embedder
from voice_assistant.language import known_languages, language
from voice_assistant.routing.control import PADDING
from voice_assistant.routing.words import Words, contains_any, is_question, opening, phrases, words

_EMBEDDER_LANGUAGE = "en"
_LONGEST_READ = 2000
# Scores are a similarity from 0 to 1, plus a bonus for each piece of other evidence.
_CUE = 0.15
_IMPERATIVE = 0.25
_AMENDMENT = 0.12
_LONG = 0.1
_LONG_WORDS = 9


@dataclass(frozen=True)
class Guess:
    intent: str
    """A key of `[examples]` in the language files."""
    score: float
    reason: str


def guess(text: str, embedder: Embedder | None) -> Guess:
    """The likeliest intent. Blocks while the embedder works."""
    text = text[:_LONGEST_READ]
    said = words(text)
    cued = {name for name, cues in phrases("cues").items() if contains_any(said, cues)}
    imperative = _is_imperative(said)
    if imperative and "work" in cued:
        return Guess("work", 1.0, "an instruction about the project")

    bonus = dict.fromkeys(cued, _CUE)
    bonus["work"] = (
        bonus.get("work", 0)
        + _IMPERATIVE * imperative
        + _AMENDMENT * contains_any(said, phrases("grammar")["amendments"])
        + _LONG * (len(said) >= _LONG_WORDS)
    )
    if embedder and _in_latin_script(said):
        examples = _examples((_EMBEDDER_LANGUAGE,))
        plain = text.rstrip(".!? ")
        likeness = embedder.similarities(plain, [example for _, example in examples])
        measure = "meaning"
    else:
        examples = _examples(known_languages())
        likeness = _shared_words(said, [example for _, example in examples])
        measure = "words"
        # Shared words say less than meaning does, so the other evidence counts for more.
        bonus = {intent: value * 2 for intent, value in bonus.items()}
    score, intent, example = max(
        (value + bonus.get(intent, 0), intent, example)
        for value, (intent, example) in zip(likeness, examples, strict=True)
    )
    return Guess(intent, score, f"closest in {measure} to {intent} '{example}', score {score:.2f}")


def asks(text: str) -> bool:
    """Whether this is a question, as opposed to an instruction, however politely put."""
    said = words(text[:_LONGEST_READ])
    opens_as_one = opening(_without_lead_in(said), phrases("grammar")["questions"]) > 0
    return (is_question(text) or opens_as_one) and not _is_imperative(said)


def _is_imperative(said: Words) -> bool:
    rest = _without_lead_in(said)
    return 0 < opening(rest, phrases("grammar")["verbs"]) < len(rest)


def _without_lead_in(said: Words) -> Words:
    while length := opening(said, _lead_ins()):
        said = said[length:]
    return said


@cache
def _lead_ins() -> frozenset[Words]:
    names = (*PADDING, "yes", "no", "negation", "wait", "drop")
    return phrases("grammar")["openers"].union(*(phrases("control")[name] for name in names))


@cache
def _examples(codes: tuple[str, ...]) -> list[tuple[str, str]]:
    tables = (language(code).examples for code in codes)
    return [(intent, text) for table in tables for intent in table for text in table[intent]]


def _in_latin_script(said: Words) -> bool:
    return all(word[0] < "\u0250" for word in said)


def _shared_words(said: Words, examples: Sequence[str]) -> list[float]:
    """The Dice coefficient over words and pairs of words."""
    mine = _terms(said)
    others = (_example_terms(example) for example in examples)
    return [2 * len(mine & other) / (len(mine) + len(other)) for other in others]


def _terms(said: Words) -> frozenset[object]:
    return frozenset((*said, *pairwise(said)))


@cache
def _example_terms(example: str) -> frozenset[object]:
    return _terms(words(example))
