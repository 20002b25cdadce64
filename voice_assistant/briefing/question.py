"""What a report asks the user, and the options that it offers.

No embedder takes part, so a brief and an outline always agree on the question.
"""

import re
from dataclasses import dataclass, field
from itertools import zip_longest

from voice_assistant.briefing.blocks import Block
from voice_assistant.briefing.classifier import classify, scores
from voice_assistant.briefing.clauses import shortened
from voice_assistant.briefing.roles import label_of, without_code
from voice_assistant.briefing.wording import has, opens_with
from voice_assistant.speaking.speakable import speakable

_QUESTION_MARK = re.compile(r"[?？](?!\w)")
_LETTERED = re.compile(
    r"[*_(]*(?:(?:[^\W\d]+ ?)??([A-H])|[^\W\d]+ ?([1-9]))[*_]*(?:[.):：]| [-–—(])"
)
_BOLD_LEAD = re.compile(r"\*\*([^*]{1,80})\*\*(?:(?<=[.:]\*\*)|(?=:| [-–—(]))")
_SURE, _SURE_IMPERSONAL = 0.55, 0.8
_COURTESY = 0.2
"""Below this, a closing question only asks whether there is anything else."""
_NEAR_END = 3
"""Blocks from the end, options aside, in which a question needs no question mark."""
_MOST_QUESTIONS, _MOST_OPTIONS = 12, 12


@dataclass(frozen=True)
class Question:
    sentences: list[str] = field(default_factory=list)
    """What is asked and the options, in the report's order."""
    options: list[str] = field(default_factory=list)
    asking: list[str] = field(default_factory=list)
    """The statements of the report that `sentences` has whole."""
    offering: list[Block] = field(default_factory=list)
    """The blocks that describe the options."""


def find_question(blocks: list[Block]) -> Question:
    asked = list(dict.fromkeys(_asked(blocks)))[-_MOST_QUESTIONS:]
    if not asked:
        return Question()
    block, last = asked[-1]
    offering = [b for b in _offered(blocks, block, last) if b not in dict(asked)]
    options = [(b, text) for b in offering[:_MOST_OPTIONS] for text in _named(b)]
    named = [text for _, text in options]
    if not options:
        inline = _alternatives(blocks, block, last)
        named = [text for _, text in inline]
        asked = list(dict.fromkeys([*asked[:-1], *inline, asked[-1]]))
    ordered = sorted(asked + options, key=lambda found: blocks.index(found[0]))
    return Question([text for _, text in ordered], named, [text for _, text in asked], offering)


def _asked(blocks: list[Block]) -> list[tuple[Block, str]]:
    prose = [block for block in blocks if block.is_prose]
    closing = [b for b in prose if b.kind == "paragraph" and not _letter(b)][-_NEAR_END:]
    closing += [block for block in prose[-1:] if not _letter(block)]
    found = []
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.kind == "heading":
            # A template's headings are questions too, but no options follow those.
            listed = following and (following.number or _letter(following))
            if listed and _has_mark(block) and _offers_a_choice(block, blocks[-1]):
                found += [(block, text) for text in block.statements]
        elif block.is_prose and (block in closing or _has_mark(block)):
            asked = _asked_in(block, closing=block in closing, last=following is None)
            found += [(block, text) for text in asked]
    return found


def _offers_a_choice(heading: Block, last: Block) -> bool:
    closes_and_asks_the_user = last.heading is heading and has(heading.markdown, "persons")
    return closes_and_asks_the_user or classify("asking", heading.markdown) == "choice"


def _has_mark(block: Block) -> bool:
    return bool(_QUESTION_MARK.search(without_code(block.markdown)))


def _asked_in(block: Block, *, closing: bool, last: bool) -> list[str]:
    statements, marked = block.statements, _has_mark(block)
    found = []
    for index, text in enumerate(statements):
        asking = 1 - scores("asking", text)["statement"]
        if not marked or text[-1] not in "?？":
            asks = closing and asking >= (_SURE if has(text, "persons") else _SURE_IMPERSONAL)
        elif has(text, "persons"):
            asks = asking >= _COURTESY or not last
        else:
            asks = not _is_answered(statements[index + 1 :], last=last)
        if asks:
            found.append(text)
    return found


def _is_answered(rest: list[str], *, last: bool) -> bool:
    """Whether the writer goes on to answer a question. One remark may follow a closing one."""
    told = [text for text in rest if text[-1] not in "?？"]
    return bool(told) and (not last or len(told) > 1 or opens_with(told[0], "causal"))


def _letter(block: Block) -> str:
    """The "B" of "Option B: ..." or "B) ...", and the "2" of "Option 2: ..."."""
    found = _LETTERED.match(block.markdown) if block.kind not in ("code", "row") else None
    return (found[1] or found[2]) if found else ""


def _offered(blocks: list[Block], asking: Block, question: str) -> list[Block]:
    """The list that the question introduces, lettered blocks, or a list that it points back at."""
    at = blocks.index(asking)
    choice, either = classify("asking", question) == "choice", has(question, "alternative")
    for first in blocks[at + 1 : at + 2]:
        introduced = asking.kind == "heading" or first.parent is asking
        if first.kind == "item" and introduced and not _letter(first):
            return _siblings(blocks, first)
    lettered = [block for block in blocks if _letter(block)]
    if len(lettered) > 1 and (choice or either or _letter(lettered[0]) == "A"):
        return lettered
    listed = [b for b in blocks if b.group is not None and not b.is_nested]
    listed.sort(key=lambda block: abs(blocks.index(block) - at))
    for block in listed:
        if "options" in (label_of(block.parent, None), label_of(block.heading, None)):
            return _siblings(blocks, block)
    if choice and listed and not _alternatives(blocks, asking, question):
        start, end = sorted((at, blocks.index(listed[0])))
        if sum(block.parent is None for block in blocks[start + 1 : end]) <= 1:
            return _siblings(blocks, listed[0])
    return []


def _siblings(blocks: list[Block], member: Block) -> list[Block]:
    return [block for block in blocks if block.group == member.group]


def _named(option: Block) -> list[str]:
    """An option in few words: its bold name, its row's first cell, or its first clause."""
    if option.cells:
        only_a_tag = _LETTERED.fullmatch(option.cells[0] + ":") or option.cells[0].isdigit()
        return speakable(
            f"- {': '.join(option.cells[: 2 if only_a_tag else 1])}\n", option.language
        )
    number = "-" if option.number is None else f"{option.number}."
    lead = _BOLD_LEAD.match(option.markdown)
    if lead and len(_LETTERED.sub("", lead[1] + ":").strip(" .:")) > 1:
        return [" ".join(speakable(f"{number} {lead[1].rstrip(':')}\n", option.language))]
    first = option.statements[:1]
    if first and len(_LETTERED.sub("", first[0]).strip()) < 2:  # "B." is no name yet.
        first = [" ".join(option.statements[:2])]
    return [shortened(text, lambda _: False, lambda _: True) for text in first]


def _alternatives(blocks: list[Block], asking: Block, question: str) -> list[tuple[Block, str]]:
    """Options that are joined by "or", in the question or in the sentence before it."""
    if has(question, "alternative"):
        return [(asking, question)]
    if classify("asking", question) != "choice":
        return []
    at = blocks.index(asking)
    near = [(b, text) for b in blocks[max(at - 1, 0) : at + 1] for text in b.statements]
    before = near[: near.index((asking, question))][-1:]
    return [(b, text) for b, text in before if b.kind == "paragraph" and has(text, "alternative")]
