"""Leaves out the reasoning that some models write into their answer, between think tags."""

import re

_NAMES = ("think", "thinking", "thought")
_OPENING = tuple(f"<{name}>" for name in _NAMES)
_CLOSING = tuple(f"</{name}>" for name in _NAMES)
_LONGEST = max(map(len, _CLOSING))
# A tag that is quoted, or stands among the words of a sentence, is being talked about.
_TALKED_ABOUT = re.compile(r"(?:[\w,] |(?<!\S)[\"'“‘(]|\\)\Z")


def without_thoughts(text: str) -> str:
    """The answer alone, still as Markdown."""
    thoughts = ThoughtFilter()
    return thoughts.feed(text)[0] + thoughts.finish()


class ThoughtFilter:
    """`without_thoughts` for a text that arrives in chunks."""

    def __init__(self) -> None:
        self._tag = ""  # What may become a tag.
        self._thought: list[str] = []  # From an opening tag on.
        self._before = ""  # The last characters that were passed.
        self._begun = False  # Whether the answer has any text yet.
        self._closed = False  # Whether a closing tag has been seen.
        self._ticks = self._code_ticks = 0

    def feed(self, chunk: str) -> tuple[str, bool]:
        """The answer's next text, and whether all that earlier calls gave was thought after all.

        A server whose prompt ends with the opening tag sends the closing one alone.
        """
        passed: list[str] = []
        restarted = False
        for char in chunk:
            if self._thought:
                self._think(char)
            elif self._tag + char in _CLOSING:
                if not self._closed:
                    passed, restarted = [], True
                self._tag, self._before, self._closed = "", "", True
            else:
                passed.append(self._answer(char))
        return "".join(passed), restarted

    def finish(self) -> str:
        """What was held back. A tag that never closes is a thought only if it opened the text."""
        return "".join(self._thought) if self._thought and self._begun else self._tag

    def _think(self, char: str) -> None:
        self._thought.append(char)
        if char == ">" and "".join(self._thought[-_LONGEST:]).endswith(_CLOSING):
            self._thought, self._before, self._closed = [], "", True

    def _answer(self, char: str) -> str:
        self._track_code(char)
        held, self._tag = self._tag, ""
        if held + char in _OPENING:
            self._thought = [held + char]
            return ""
        if held and any(tag.startswith(held + char) for tag in _OPENING + _CLOSING):
            self._tag = held + char
            return ""
        if char == "<" and not self._code_ticks and not _TALKED_ABOUT.search(self._before + held):
            self._tag, char = char, ""
        self._before = (self._before + held + char)[-2:]
        self._begun = self._begun or bool((held + char).strip())
        return held + char

    def _track_code(self, char: str) -> None:
        if char == "`":
            self._ticks += 1
            return
        if self._ticks and self._code_ticks in (0, self._ticks):
            self._code_ticks = self._ticks - self._code_ticks
        if char == "\n" and self._code_ticks < 3:  # Only a fence outlasts its line.
            self._code_ticks = 0
        self._ticks = 0
