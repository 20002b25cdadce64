"""What a report asks the user, and the options that it offers."""

from dataclasses import dataclass, field

from voice_assistant.briefing.blocks import Block
from voice_assistant.briefing.roles import role


@dataclass(frozen=True)
class Question:
    sentences: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)


def find_question(blocks: list[Block]) -> Question:
    for index in reversed(range(max(0, len(blocks) - 12), len(blocks))):
        block = blocks[index]
        if block.kind not in ("paragraph", "item"):
            continue
        asked = [s for s in block.sentences if s[-1] in "?？" or role(s, None) == "question"]
        if asked:
            items = [b for b in blocks[index + 1 :] if b.parent is block]
            options = [s for item in items for s in item.sentences[:1]]
            return Question(asked + options, options)
    return Question()
