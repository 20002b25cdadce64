"""What is said of a Markdown table: all of a small one, and the rows that stand out in the rest."""

import re
from collections import Counter

from voice_assistant.speaking.marks import TROUBLE, with_marks_said
from voice_assistant.text.language import Language

Row = list[str]

_DELIMITER_CELL = re.compile(r":?-+:?")
_SMALL_ROWS, _SMALL_COLUMNS, _SMALL_ROW_LENGTH = 4, 4, 300
_MOST_SAID = 6
_STATUS_LENGTH = 20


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
    """The rows in trouble. Where none is marked so, those that differ from most of the others."""
    failed = re.compile(rf"\W*{re.escape(language.say('mark_failed').removesuffix('ed'))}", re.I)
    chosen = [row for row in rows if any(TROUBLE & set(c) or failed.match(c) for c in row)]
    usual = []
    for column, value in _usual_values(rows):
        odd = [row for row in rows if _at(row, column) != value]
        if len(odd) <= _MOST_SAID and (not chosen or chosen == odd):
            chosen = odd
            cell = _labelled([_at(header, column)], [value], language)
            usual = [language.say("table_others", cell=cell)] if any(map(str.isalnum, cell)) else []
            break
    said = [_labelled(header, row, language) for row in chosen[:_MOST_SAID]]
    if len(chosen) > _MOST_SAID:
        said.append(language.say("table_more", count=len(chosen)))
    return said + usual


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
    pairs = ((_at(header, column), cell) for column, cell in enumerate(row) if cell.strip("-–— "))
    return ", ".join(
        ": ".join(with_marks_said(text, language) for text in pair if text) for pair in pairs
    )
