"""Pictures that carry an outcome, such as ticks and crosses, as words. Other pictures go unsaid."""

import re
import unicodedata

from voice_assistant.text.language import Language
from voice_assistant.text.scripts import CJK_CHARACTER

_PICTURES = (
    "\u20e3\u2139\u231a-\u23ff\u2500-\u2793\u2795-\u27bf\u2800-\u28ff\u2b00-\u2bff"
    "\U0001f000-\U0001faff"
)
_INVISIBLE = (
    "\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200d-\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufffd"
    "\ufe00-\ufe0f\ud800-\uf8ff\U000e0000-\U0010ffff"  # Selectors, surrogates, private use, tags.
)

# By the character's name in Unicode. Each kind is the phrase `mark_KIND` of a language.
_KINDS = {
    "not_done": r"BALLOT BOX",
    "done": r"BALLOT BOX WITH (.* )?(CHECK|X)",
    "passed": r"(?!NOT ).*CHECK MARK",
    "failed": r".*CROSS MARK|BALLOT (.* )?X|HEAVY BALLOT X|.*MULTIPLICATION X",
    "warning": r"WARNING SIGN",
    "blocked": r"NO ENTRY( SIGN)?",
    "pending": r"HOURGLASS.*",
    # A colour may be an outcome or a priority, so it is said as it is.
    "red": r"LARGE RED (CIRCLE|SQUARE)",
    "yellow": r"LARGE YELLOW (CIRCLE|SQUARE)",
    "green": r"LARGE GREEN (CIRCLE|SQUARE)",
}
_NAMED = re.compile("|".join(f"(?P<{kind}>{name})" for kind, name in _KINDS.items()))
MARKS = {
    chr(code): str(found.lastgroup)
    for code in (*range(0x2300, 0x2C00), *range(0x1F500, 0x1F800))
    if (found := _NAMED.fullmatch(unicodedata.name(chr(code), "")))
}
"""The kind of each mark."""
TROUBLE = frozenset(mark for mark, kind in MARKS.items() if kind not in ("done", "passed", "green"))

_ANY = "".join(MARKS)
UNSPOKEN = re.compile(f"[{_INVISIBLE}]|(?![{_ANY}➡])[{_PICTURES}]")
_MARK = re.compile(rf" ?([{_ANY}])(?: ?\1)* ?")
_TIMES = re.compile(r"(?<=\d)( ?)[✕✖](?=\1\d)")
_OPENS_CLAUSE = re.compile(r"(?:^|[:：(（])\W*$")


def with_marks_said(text: str, language: Language) -> str:
    """ "✅ Lint" is "Passed: Lint", and "Lint ✅" is "Lint passed"."""
    text = _TIMES.sub(r"\1×", text)
    if not (first := _MARK.search(text)):
        return text
    # In "✅ lint ❌ tests" the first mark shows on which side of its subject each one stands.
    leading = (
        bool(_OPENS_CLAUSE.search(text[: first.start()])) and text[first.end() :][:1] not in ",/"
    )
    return _MARK.sub(lambda found: _said(found, language, leading), text).strip()


def _said(found: re.Match[str], language: Language, leading: bool) -> str:
    word = language.say(f"mark_{MARKS[found[1]]}")
    before, after = found.string[: found.start()], found.string[found.end() :]
    if _is_said_beside(word, before, after):
        return " "
    comma, colon, space = ("，", "：", "") if CJK_CHARACTER.match(word) else (", ", ": ", " ")
    if leading and any(map(str.isalnum, _MARK.split(after, maxsplit=1)[0])):
        opening = comma if before[-1:].isalnum() else space
        label = opening + word if before else word.capitalize()
        return label + ("" if after[0] in ":：" else colon)
    closing = comma if after[:1].isalnum() and _MARK.search(after) else space
    return space + word + (closing if after[:1] not in ").,;:!?" else "")


def _is_said_beside(word: str, before: str, after: str) -> bool:
    """As in "❌ Failed" and "2 failed ❌"."""
    beside = rf"(?<![a-z]){re.escape(word.removesuffix('ed'))}(?:e?[ds])?(?![a-z])"
    return bool(re.match(beside, after, re.I) or re.search(beside + "$", before[-30:], re.I))
