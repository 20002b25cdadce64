"""The sentences of a report that answer a listener's question. In doubt, there are none."""

import re

from host_shim.api import Embedder
from voice_assistant.briefing.classifier import classify
from voice_assistant.briefing.roles import Statement
from voice_assistant.briefing.wording import examples, has, tokens
from voice_assistant.text.stems import stem

_CLOSE = 0.45
_MOST_SAID = 3


def answer(question: str, statements: list[Statement], embedder: Embedder | None) -> list[str]:
    if not tokens(question):
        return []
    kind = classify("follow_up", question, embedder)
    subject = _stems(question) - _stems(" ".join(text for _, text in examples("follow_up")))
    about = [each for each in statements if subject <= _stems(each.text)]
    if kind == "why":
        return _reasons(question, about, statements, named=bool(subject))
    if kind == "work" or not subject:
        return []
    texts = [s.text for s in about if kind != "amount" or re.search(r"\d", s.text)]
    if embedder is None or not texts:
        return texts if len(texts) == 1 else []
    closeness, text = max(zip(embedder.similarities(question, texts), texts, strict=True))
    return [text] if closeness >= _CLOSE else []


def _stems(text: str) -> set[str]:
    return set(map(stem, tokens(text)))


def _reasons(
    question: str, about: list[Statement], statements: list[Statement], *, named: bool
) -> list[str]:
    """A cause is given under a heading that says so, by a conjunction, or in the next sentence."""
    if not named:
        if causes := [each.block for each in statements if each.placed == "cause"]:
            return causes[0].statements[:_MOST_SAID]
        failures = [each for each in about if each.problem == "failure"]
        undone = [each for each in about if each.problem == "undone" and has(question, "negation")]
        about = failures or undone
    said: list[str] = []
    for each in about:
        following = each.block.statements[each.index + 1 : each.index + 2]
        if has(each.text, "causal"):
            said.append(each.text)
        elif following and has(following[0], "causal"):
            said += [each.text, *following]
    return list(dict.fromkeys(said))[:_MOST_SAID]
