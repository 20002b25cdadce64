"""Long paths and test ids, cut down to the name that a listener can follow."""

import re

_PATH = re.compile(
    r"(?<![\w.~/\\*@:-])(?:[A-Za-z]:|~)?[/\\]?(?:[\w.@+\[\]-]+[/\\]){2,}[\w.@+-]*\w/?(?![\w/\\*])",
    re.ASCII,
)
_SEPARATOR = re.compile(r"(?<=[/\\])(?=.)")
_FILE = re.compile(r"\.[A-Za-z]\w{0,9}$")
_ROOTED = re.compile(r"[/\\~.]|[A-Za-z]:")
_SHORT_PARTS, _SHORT_LENGTH = 3, 40
_PARAMETERS = re.compile(r"((?:\btest|::)\w+)\[(?!\w{1,12}\])(?:[^\[\]]|\[[^\[\]]*\])*\]")


def with_short_names(text: str) -> str:
    text = _PARAMETERS.sub(r"\1", text)
    if text.rstrip().endswith(("?", "？")):
        return text  # To answer "May I delete it?" one must hear which folder it is in.
    paths = set(_PATH.findall(text))
    return _PATH.sub(lambda found: _shortened(found[0], paths), text)


def _shortened(path: str, paths: set[str]) -> str:
    """The last part, with as many folders as tell it from the sentence's other paths."""
    parts = _SEPARATOR.split(path)
    named = sum(any(map(str.isalnum, part)) for part in parts)
    if named <= _SHORT_PARTS and len(path) <= _SHORT_LENGTH:
        return path
    if not (_FILE.search(path) or _ROOTED.match(path) or path.endswith("/")):
        return path  # It may be a list, as in "create/read/update/delete".
    others = [_SEPARATOR.split(other) for other in paths - {path}]
    for count in range(1, len(parts)):
        if all(other[-count:] != parts[-count:] for other in others):
            return "".join(parts[-count:])
    return path
