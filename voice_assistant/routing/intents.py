"""What an utterance is about, from its grammar, its cue words and the examples it is like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from host_shim.api import Embedder
from voice_assistant.routing import Situation
from voice_assistant.routing.control import PADDING
from voice_assistant.text.language import known_languages, language
from voice_assistant.text.words import (
    Words,
    clauses,
    contains_any,
    is_question,
    opening,
    phrases,
    words,
)

_EMBEDDER_LANGUAGE = "en"
_LONGEST_READ = 2000
# Scores are a similarity from 0 to 1, plus a bonus for each piece of other evidence.
_CUE = 0.15
_IMPERATIVE = 0.22
_AMENDMENT = 0.12
_PROGRESS = 0.4
_PLAIN_QUESTION = 0.2
_NAME = 0.08
_MOST_NAMES = 3


@dataclass(frozen=True)
class Guess:
    intent: str
    """A key of `[examples]` in the language files."""
    score: float
    reason: str


def guess(text: str, embedder: Embedder | None, *, state: Situation) -> Guess:
    """The likeliest intent. Blocks while the embedder works."""
    text = text[:_LONGEST_READ]
    said = words(text)
    imperative = is_imperative(text)
    on_topic = contains_any(said, phrases("cues")["work"])
    if imperative and on_topic and _opens_with(said, "verbs"):
        return Guess("work", 1.0, "an instruction about the project")

    bonus = _evidence(text, state)
    if embedder and _in_latin_script(said):
        examples = _examples((_EMBEDDER_LANGUAGE,))
        # In "Thanks, now push it" the courtesy would outweigh the instruction.
        plain = " ".join(_without_lead_in(said)) if imperative or on_topic else text.rstrip(".!? ")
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
    reason = f"closest in {measure} to {intent} '{example}', score {score:.2f}"
    return Guess(intent, score, reason)


def asks(text: str) -> bool:
    """Whether this is a question, as opposed to an instruction, however politely put."""
    said = words(text[:_LONGEST_READ])
    return (is_question(text) or _opens_with(said, "questions")) and not is_imperative(text)


def is_imperative(text: str) -> bool:
    rest = _without_lead_in(words(text[:_LONGEST_READ]))
    grammar = phrases("grammar")
    if 0 < opening(rest, grammar["verbs"]) < len(rest):
        return True
    length = opening(rest, grammar["loose_verbs"])
    return length > 0 and not opening(rest, grammar["questions"]) and _names(rest[length:]) > 0


def _evidence(text: str, state: Situation) -> dict[str, float]:
    """What each intent gains from the utterance's form."""
    said, grammar = words(text), phrases("grammar")
    bonus = {name: _CUE * contains_any(said, cues) for name, cues in phrases("cues").items()}
    if bonus["work"] and state == "idle":
        bonus["status"] = -_CUE  # It is the status of something in the project.
    if bonus["keep"] or any(_negates_ending(words(clause)) for clause in clauses(text)):
        # "Don't stop" is much like "stop", to an embedder.
        bonus["keep"], bonus["cancel"] = _CUE, -1.0
    imperative = is_imperative(text)
    sentence = (
        imperative
        or _opens_with(said, "subjects")
        or _opens_with(said, "questions")
        or contains_any(said, grammar["auxiliaries"])
        or bonus["work"] > 0
        or opening(_without_lead_in(said)[1:], grammar["objects"]) > 0
    )
    # Work is the one open-ended intent: a sentence that names things is probably about them.
    bonus["work"] += (
        _IMPERATIVE * imperative
        + _CUE * (imperative and _opens_with(said, "verbs"))
        + _AMENDMENT * contains_any(said, grammar["amendments"])
        + _NAME * min(_names(said), _MOST_NAMES) * sentence
    )
    if not (imperative or _names(said)):
        bonus["work"] -= _CUE
    if state != "idle" and asks(text):
        addressed = any(bonus.get(name, 0) > 0 for name in ("presence", "repeat", "resume"))
        if contains_any(said, grammar["progress"]) and not addressed:
            bonus["status"] = _PROGRESS
            bonus["work"] = min(bonus["work"], _CUE)
        elif _names(said) <= 1 and not addressed and state == "running":
            bonus["status"] = _PLAIN_QUESTION
    return bonus


def _negates_ending(clause: Words) -> bool:
    grammar = phrases("grammar")
    return any(
        opening(clause[index:], grammar["endings"])
        and contains_any(clause[:index], grammar["negations"])
        for index in range(len(clause))
    )


def _names(said: Words) -> int:
    """How many words are of no use in talking to the voice itself."""
    return len(set(said) - _plain_words())


@cache
def _plain_words() -> frozenset[str]:
    examples = phrases("examples")
    groups = [*phrases("control").values(), phrases("grammar")["plain"]]
    groups += [examples[intent] for intent in examples if intent not in ("work", "other")]
    return frozenset(word for group in groups for phrase in group for word in phrase)


def _opens_with(said: Words, word_class: str) -> bool:
    return opening(_without_lead_in(said), phrases("grammar")[word_class]) > 0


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
