"""What is said of a Markdown table: all of a small one, and the rows that stand out in the rest."""

import re
from collections import Counter

from voice_assistant.speaking.marks import MARKS, TROUBLE
from voice_assistant.speaking.plain import plain
from voice_assistant.text.language import Language

Row = list[str]

_DELIMITER_CELL = re.compile(r":?-+:?")
_SMALL_ROWS, _SMALL_COLUMNS, _SMALL_ROW_LENGTH = 4, 4, 300
_MOST_SAID = 6
_STATUS_LENGTH = 20
_BLANK = "-–— "


def is_delimiter(line: str) -> bool:
    return all(map(_DELIMITER_CELL.fullmatch, _cells(line)))


def table_lines(lines: list[str], language: Language) -> list[str]:
    """Lines of inline Markdown to say for the table's `lines`."""
    rows = [_cells(line) for line in lines if not is_delimiter(line)]
    header = rows.pop(0) if len(rows) > 1 and is_delimiter(lines[1]) else []
    if (
        len(rows) <= _SMALL_ROWS
        and all(len(row) <= _SMALL_COLUMNS for row in rows)
        and all(len(line) <= _SMALL_ROW_LENGTH for line in lines)
    ):
        return [_labelled(header, row, language) for row in rows]
    return [language.say("table"), *_standing_out(header, rows, language)]


def _standing_out(header: Row, rows: list[Row], language: Language) -> list[str]:
    """The rows in trouble and, while there is room, those that differ from most of the others."""
    failed = re.compile(rf"\W*{re.escape(language.say('mark_failed').removesuffix('ed'))}", re.I)
    troubled = {
        at for at, row in enumerate(rows) if any(TROUBLE & set(c) or failed.match(c) for c in row)
    }
    chosen, usual = troubled, ""
    for column, value in _usual_values(rows):
        odd = {at for at, row in enumerate(rows) if row[column] != value}
        if len(chosen | odd) <= _MOST_SAID and (not troubled or troubled & odd):
            chosen = chosen | odd
            if not usual and value.strip(_BLANK):
                usual = _labelled([_at(header, column)], [value], language)
    said = [_labelled(header, rows[at], language) for at in sorted(chosen)[:_MOST_SAID]]
    if len(chosen) > _MOST_SAID:
        said.append(language.say("table_more", count=len(chosen)))
    if usual and len(chosen) < len(rows):
        said.append(language.say("table_others", cell=usual))
    return said


def _usual_values(rows: list[Row]) -> list[tuple[int, str]]:
    """Each column in which most rows, but not all, have one short value. The most even first."""
    found = []
    for column in range(min(map(len, rows), default=0)):
        [(value, count)] = Counter(row[column] for row in rows).most_common(1)
        if len(rows) / 2 < count < len(rows) and len(value) <= _STATUS_LENGTH:
            found.append((-count, -column, value))
    return [(-column, value) for _, column, value in sorted(found)]


def _at(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _cells(line: str) -> Row:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", inner)]


def _labelled(header: Row, row: Row, language: Language) -> str:
    pairs = ((_at(header, column), cell) for column, cell in enumerate(row) if cell.strip(_BLANK))
    return ", ".join(": ".join(_cell(text, language) for text in pair if text) for pair in pairs)


def _cell(text: str, language: Language) -> str:
    """A mark is read within its cell, as in the whole row it could seem to label the next one."""
    marked = len(text) <= _SMALL_ROW_LENGTH and MARKS.keys() & set(text)
    return plain(text, language) if marked else text
