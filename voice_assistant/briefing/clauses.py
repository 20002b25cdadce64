"""How long a sentence takes to say, and where it can be cut short and stay true."""

import re
from collections.abc import Callable, Iterable

from voice_assistant.briefing.wording import has, opens_with
from voice_assistant.text.scripts import CJK_CHARACTER

_ASIDE = re.compile(r" \([^() ]+ [^()]*\)")  # One word may be a name, as in "case (a)".
_JOINT = re.compile(r", |; |: | [-–—]{1,2} |—")
_SPELLED_OUT = re.compile(r"\d|[A-Z](?=[A-Z])|(?<=\w)[./](?=\w)")
_SHORTEST_WORDS = 4


def seconds(sentences: Iterable[str]) -> float:
    """An estimate, fitted to the default Piper voice."""
    return sum(
        0.45
        + 0.055 * len(text)
        + 0.3 * len(_SPELLED_OUT.findall(text))
        + 0.16 * len(CJK_CHARACTER.findall(text))
        for text in sentences
    )


def shortened(
    sentence: str, matters: Callable[[str], bool], suffices: Callable[[str], bool]
) -> str:
    """The sentence without its asides and closing clauses.

    Nothing goes that narrows the rest or that `matters`, and what is left `suffices`.
    """

    def spare(text: str) -> bool:
        return not has(text, "narrowing") and not matters(text)

    text = _ASIDE.sub(lambda m: "" if spare(m[0]) and not has(m[0], "negation") else m[0], sentence)
    for joint in _JOINT.finditer(text):
        head, tail = text[: joint.start()], text[joint.end() :]
        if _can_part(head, joint[0], tail) and spare(tail) and suffices(head):
            return head + "."
    return text if text == sentence or suffices(text) else sentence


def _can_part(head: str, joint: str, tail: str) -> bool:
    if len(head.split()) < _SHORTEST_WORDS or joint == ": ":
        return False
    if head.count("(") != head.count(")") or head.count('"') % 2 or opens_with(head, "dependent"):
        return False
    if joint != ", ":
        return not _JOINT.search(tail) or joint == "; "  # Two dashes enclose an aside.
    # "A, B, and C" is a list, and in "A, which is B, fails" the main clause is yet to come.
    return opens_with(tail, "adding") and ", " not in head and ", " not in tail
