"""The names that a report uses: code spans, files and identifiers."""

import re

from voice_assistant.briefing.blocks import Block

_NAME = re.compile(
    r"`(?P<code>[^`\n]{1,200})`|\]\((?P<target>[^()\s]{1,300})\)|\b[a-z]{2,10}://\S+"
    r"|(?<![\w./\\~@-])(?P<word>[\w./\\~@-]{2,200})",
    re.ASCII,
)
_IDENTIFIER = re.compile(r"[^\W_]_+[^\W_]|[a-z]{2}[A-Z]", re.ASCII)
_LOCATION = re.compile(r"(?::\d+(?:[-:]\d+)?|#L\d+(?:-?[LC]\d+)*|::.*)$")
_PATH = re.compile(r"(?:[A-Za-z]:)?[\w./\\~@+\[\]-]+")
_EXTENSION = re.compile(r"[\w\]-]{2}\.([a-z][a-z0-9]{0,3})$")
_DOT_FILE = re.compile(r"(?:^|/)\.[a-z][\w.-]+$|\b[A-Z][a-z]+file$")
_IN_FOLDER = re.compile(r"[/\\].*\w\.[A-Za-z]\w*$|\w/$")


def names(blocks: list[Block]) -> list[str]:
    found = []
    for block in blocks:
        for name in _NAME.finditer(block.markdown if block.kind != "code" else ""):
            word = (name["word"] or "").rstrip(".-")
            if word.startswith("_") and word.endswith("_"):  # Emphasis.
                word = word.strip("_")
            if name["code"]:
                found.append(name["code"].strip())
            elif name["target"] and "://" not in name["target"] and _path(name["target"]):
                found.append(name["target"])
            elif _IDENTIFIER.search(word) or _path(word):
                found.append(word)
    return list(dict.fromkeys(filter(None, found)))


def files(blocks: list[Block]) -> list[str]:
    """By their shape, so a short attribute such as `user.id` passes for a file."""
    paths = dict.fromkeys(filter(None, map(_path, names(blocks))))
    in_folders = {re.split(r"[/\\]", path)[-1] for path in paths if re.search(r"[/\\]", path)}
    return [path for path in paths if path not in in_folders]


def _path(name: str) -> str:
    path = _LOCATION.sub("", name)
    shaped = _EXTENSION.search(path) or _DOT_FILE.search(path) or _IN_FOLDER.search(path)
    return path if shaped and _PATH.fullmatch(path) else ""
