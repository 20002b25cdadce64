"""A report as the flat list of its Markdown blocks, each knowing where it stands in the tree."""

import re
from dataclasses import dataclass, field
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from voice_assistant.speaking.marks import MARKS, with_marks_said
from voice_assistant.speaking.speakable import speakable
from voice_assistant.speaking.thoughts import without_thoughts
from voice_assistant.text.language import language as load_language

Kind = Literal["heading", "paragraph", "item", "row", "code"]

# Inline markup is left to `speakable`, so only the blocks that are spoken pay for it.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table")
_PARSER.disable(["inline", "reference"])
_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.S | re.M)
# Lines that people mean as list items, and Markdown does not: "• Tests", "❌ Tests", "B) Wait".
_BULLET = re.compile(
    rf"^( *)(?:• |(?=[{''.join(MARKS)}]|[*_(]*(?:[A-Z][a-z]+ )?[A-H][*_]*[.):][*_]* ))", re.M
)
_FINISHED = re.compile(r"[.!?…。！？][\"')”’」』）]*$")
_ORDINAL = re.compile(r"[*_]*(?:[^\W\d]+ )?(\d{1,3})(?:[.):：](?!\d)| [-–—]|[*_]*$)")
_BOLD_LINE = re.compile(r"(\*\*|__)(?:\d+\. )?[^*_\n.?。？]{1,60}\1[:：]?")
# A line break is a mere wrap after a full line, before a small letter or within a link's text.
_WRAP = re.compile(r"(?<=[^\n]{60})(?<![^\n]{81})\n *|\n *(?=[a-z]+[ ,.)-]|[^\[\]\n]*\]\()")
_LONGEST_STATEMENT = 500


@dataclass(eq=False)
class Block:
    """A heading, a paragraph, a list item's own text, a table's row or a piece of code."""

    kind: Kind
    markdown: str
    language: str
    heading: "Block | None" = None
    parent: "Block | None" = None
    """The list item that holds it, or the line that introduces its list."""
    group: int | None = None
    """The same for all the items of one list, or all the rows of one table."""
    number: int | None = None
    cells: list[str] = field(default_factory=list)
    _sentences: list[str] | None = None

    @property
    def sentences(self) -> list[str]:
        # Python 3.11's `cached_property` has one lock for all blocks, which a huge one would hold.
        if self._sentences is None:
            marker = {"heading": "# ", "item": "- ", "row": "- "}.get(self.kind, "")
            if self.number is not None:
                marker = f"{self.number}. "
            text = _WRAP.sub(" ", self.markdown) if self.is_prose else self.markdown
            self._sentences = speakable(f"{marker}{text}\n\n", self.language)
        return self._sentences

    @property
    def statements(self) -> list[str]:
        """The sentences again, with the parts of an overlong one joined."""
        joined: list[str] = []
        for part in self.sentences:
            if joined and len(joined[-1]) < _LONGEST_STATEMENT and not _FINISHED.search(joined[-1]):
                joined[-1] += " " + part
            else:
                joined.append(part)
        return joined

    @property
    def is_prose(self) -> bool:
        return self.kind in ("paragraph", "item")

    @property
    def is_nested(self) -> bool:
        return self.parent is not None and self.parent.kind == "item"

    @property
    def ordinal(self) -> int | None:
        """The 2 of a heading such as "2. Build" or "Step 2: Build"."""
        found = _ORDINAL.match(self.markdown)
        return int(found[1]) if found else None

    def is_within(self, other: "Block") -> bool:
        return self.parent is not None and (self.parent is other or self.parent.is_within(other))


def visible(detail: str) -> str:
    """The report without a model's thoughts or a template's comments."""
    if "<th" in detail or "</th" in detail:  # The filter is slow on a huge report.
        detail = without_thoughts(detail)
    return _COMMENT.sub("", detail)


def parse(detail: str, language: str) -> list[Block]:
    """The blocks in reading order."""
    if "☑" in detail:  # As `speakable` reads it, which here sees one block at a time.
        detail = detail.replace("☒", "☐")
    reader = _Reader(language)
    for token in _PARSER.parse(_BULLET.sub(r"\1- ", visible(detail))):
        reader.read(token)
    return reader.blocks


@dataclass
class _List:
    group: int
    parent: Block | None
    next_number: int | None
    item: Block | None = None
    """None until the open item has had its first paragraph."""


class _Reader:
    def __init__(self, language: str) -> None:
        self.blocks: list[Block] = []
        self._language = language
        self._heading: Block | None = None
        self._lists: list[_List] = []
        self._opened = ""
        self._group = 0
        self._columns: list[str] = []
        self._cells: list[str] = []

    def read(self, token: Token) -> None:
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
                self._lists.append(_List(len(self.blocks), self._introduction(), start))
            case "bullet_list_close" | "ordered_list_close":
                self._lists.pop()
            case "list_item_open":
                self._lists[-1].item = None
            case "table_open":
                self._group, self._columns = len(self.blocks), []
            case "tr_close":
                self._end_row()
            case "fence" | "code_block":
                self._add("code", f"~~~~~~~~\n{token.content}\n~~~~~~~~")
            case "inline":
                self._text(token.content)
        self._opened = token.type

    def _introduction(self) -> Block | None:
        if self._lists:
            return self._lists[-1].item
        last = self.blocks[-1] if self.blocks else None
        return last if last and last.kind == "paragraph" else None

    def _add(self, kind: Kind, markdown: str) -> Block:
        parent = self._lists[-1].item if self._lists else None
        self.blocks.append(Block(kind, markdown, self._language, self._heading, parent))
        return self.blocks[-1]

    def _text(self, text: str) -> None:
        if self._opened in ("th_open", "td_open"):
            self._cells.append(text)
        elif self._lists and self._lists[-1].item is None:
            self._item(self._lists[-1], text)
        elif self._opened == "heading_open" or (not self._lists and _BOLD_LINE.fullmatch(text)):
            self._heading = None
            self._heading = self._add("heading", text)
        else:
            self._add("paragraph", text)

    def _item(self, holder: _List, text: str) -> None:
        item = holder.item = self._add("item", text)
        item.parent, item.group, item.number = holder.parent, holder.group, holder.next_number
        if holder.next_number is not None:
            holder.next_number += 1

    def _end_row(self) -> None:
        cells, self._cells = self._cells, []
        if not self._columns:
            self._columns = cells
            return
        pairs = zip(self._columns, cells, strict=False)
        language = load_language(self._language)
        labelled = (
            ": ".join(with_marks_said(text, language) for text in pair if text)
            for pair in pairs
            if pair[1].strip("-–— ")
        )
        row = self._add("row", ", ".join(labelled))
        row.group, row.cells = self._group, cells
