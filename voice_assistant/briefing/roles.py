"""What each sentence of a report does: by its marks, by what it stands under, then by meaning."""

import re
from dataclasses import dataclass

from host_shim.api import Embedder
from voice_assistant.briefing.blocks import Block
from voice_assistant.briefing.classifier import Scores, best, scores
from voice_assistant.briefing.wording import before
from voice_assistant.speaking.marks import MARKS

PROBLEMS = ("failure", "undone", "risk")
LIKELY = 0.5
"""The `concern` from which a sentence is taken to tell of a problem."""

_MARKED = {
    **{"failed": "failure", "red": "failure", "warning": "risk", "yellow": "risk"},
    **dict.fromkeys(("not_done", "pending", "blocked"), "undone"),
    **dict.fromkeys(("passed", "done", "green"), "fine"),
}
_MARK = re.compile(f"[{''.join(MARKS)}]")
_CODE = re.compile("`[^`]*`")
_LABEL_WORDS = 12
_SURE_LABEL = 0.4
_MOST_CELLS = 6


@dataclass(eq=False)
class Statement:
    """One whole sentence of a report."""

    text: str
    block: Block
    index: int
    """Within its block."""
    scores: Scores
    prior: float
    """What its place in the report adds to its `concern`."""
    placed: str = ""
    """The role that a mark or a label gives it, whatever its words."""
    label: Block | None = None
    """The heading or introduction that gave that role."""

    @property
    def concern(self) -> float:
        """How surely it tells of a failure, something not done or a risk."""
        if self.placed in PROBLEMS:
            return 1.0
        return concern(self.scores) + self.prior - 0.3 * (self.placed == "fine")

    @property
    def problem(self) -> str:
        """The kind of problem that it tells of, if any."""
        if self.placed in PROBLEMS:
            return self.placed
        return max(PROBLEMS, key=self.scores.__getitem__) if self.concern >= LIKELY else ""


def concern(found: Scores) -> float:
    return sum(found[name] for name in PROBLEMS)


def without_code(markdown: str) -> str:
    return _CODE.sub("", markdown)


def label_of(block: Block | None, embedder: Embedder | None) -> str:
    """What a heading, or the line before a list, announces."""
    if block is None or not block.sentences:
        return "other"
    text = block.sentences[-1]
    if block.kind != "heading" and text[-1] not in ":：" and len(block.markdown.split()) > 3:
        return "other"
    if len(text.split()) > _LABEL_WORDS:
        return "other"
    found = scores("label", text, embedder)
    if concern(found) >= LIKELY + 0.05:
        return max(PROBLEMS, key=found.__getitem__)
    return best(found) if max(found.values()) >= _SURE_LABEL else "other"


def judge(blocks: list[Block], embedder: Embedder | None) -> list[Statement]:
    """The statements of the prose and the tables, in order."""
    told = [block for block in blocks if block.kind not in ("heading", "code")]
    above = {label for block in told for label in (block.parent, block.heading)}
    labels = {label: label_of(label, embedder) for label in above}
    found = [(block, *each) for block in told for each in enumerate(block.statements)]
    statements = []
    for position, (block, index, text) in enumerate(found):
        judged = (scores("sentence", claim, embedder) for claim in _claims(block, text))
        prior = _prior(position / len(found), position, block)
        prior -= 0.15 * (labels[block.heading] == "context")  # It tells how things were before.
        statements.append(Statement(text, block, index, max(judged, key=concern), prior))
        _place(statements[-1], labels)
    return statements


def _claims(block: Block, text: str) -> list[str]:
    """The sentence, and the parts whose point its other words would drown."""
    if block.kind == "row":
        return [text, *(cell for cell in block.cells[1:_MOST_CELLS] if cell[:1].isalpha())]
    claim = before(text, "causal")
    return [text, claim] if claim else [text]


def _prior(share: float, position: int, block: Block) -> float:
    """Problems follow the outcome, or come last. The middle and lists describe the work."""
    by_place = 0.08 if share >= 0.6 else 0.0 if position < 4 else -0.12
    return by_place - 0.06 * (block.kind == "item")


def _marked(block: Block) -> str:
    if block.kind == "item" and block.markdown[:4] in ("[ ] ", "[x] ", "[X] "):
        return "undone" if block.markdown[1] == " " else "fine"
    text = " ".join(block.cells) or block.markdown[:1000]
    roles = {_MARKED[MARKS[mark]] for mark in _MARK.findall(without_code(text))}
    return next((role for role in (*PROBLEMS, "fine") if role in roles), "")


def _place(statement: Statement, labels: dict[Block | None, str]) -> None:
    block = statement.block
    if statement.index > 0:  # An item's first sentence names its point, and the rest elaborate.
        return
    statement.placed = _marked(block)
    if statement.placed or statement.text[-1] in ":：":
        return
    for label in (block.parent, None if block.is_nested else block.heading):
        if labels.get(label) in (*PROBLEMS, "outcome", "cause"):
            statement.placed, statement.label = labels[label], label
            return
