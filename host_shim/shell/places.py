"""A command's words, and where on disk they lead."""

import os
from dataclasses import dataclass
from pathlib import Path

from host_shim.shell.effects import UNREAD

Folders = frozenset[Path | None]
"""The folders that a command may be in, as a `cd` can fail. None is one that is not known."""

_STREAMS = {"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty", "-"}
_NAME_CHARS = 80


@dataclass(frozen=True)
class Word:
    """One argument, without its quotes."""

    text: str
    known: bool = True
    """False if the shell works it out at run time. `text` is then as it was written."""
    pattern: bool = False
    said: str | None = None
    """What to call it, if it stands for the files that another program finds."""

    @property
    def is_option(self) -> bool:
        return self.text.startswith("-") and self.text != "-"

    @property
    def may_match(self) -> bool:
        """Quotes keep a pattern from the shell, but not from a program such as git."""
        return bool({*"*?["} & {*self.text})

    @property
    def is_stream(self) -> bool:
        return self.text in _STREAMS


@dataclass(frozen=True)
class Place:
    """Where a word leads."""

    name: str
    outside: bool = False
    exists: bool = True
    """True unless it is known not to."""
    guarded: bool = True
    """Whether no standing permission may change it."""
    sweeping: bool = False
    many: bool = True
    """Whether it may stand for many files, as a folder or a pattern does."""


def is_guarded(path: Path, workspace: Path) -> bool:
    """Outside the workspace, or hidden: there git and agents keep hooks and permissions."""
    real, root = Path(os.path.realpath(path)), Path(os.path.realpath(workspace))
    return not real.is_relative_to(root) or any(p[0] == "." for p in real.relative_to(root).parts)


def is_outside(path: Path, workspace: Path) -> bool:
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(workspace))


def paths_of(word: Word, folders: Folders) -> Folders:
    if not word.known or word.said:
        return frozenset({None})
    path = Path(os.path.expanduser(word.text))  # noqa: PTH111 - Path's raises for an unknown user
    if str(path).startswith("~"):
        return frozenset({None})
    if path.is_absolute():
        return frozenset({path})
    return frozenset(folder and folder / path for folder in folders)


def locate(word: Word, folders: Folders, workspace: Path) -> Place:
    paths = [path for path in paths_of(word, folders) if path]
    if word.said:
        return Place(word.said)
    if not word.known:
        plain = len(word.text) <= _NAME_CHARS // 2 and not {*"(`\n"} & {*word.text}
        return Place(word.text.replace('"', "") if plain else f"a path {UNREAD}")
    if len(paths) < len(paths_of(word, folders)):
        return Place(f"{shortened(word.text)} in a folder {UNREAD}")
    return Place(
        " or ".join(sorted({_name(path, word.pattern, workspace) for path in paths})),
        outside=any(is_outside(path, workspace) for path in paths),
        exists=word.pattern or any(map(os.path.lexists, paths)),
        guarded=word.pattern
        or len(paths) > 1
        or any(is_guarded(path, workspace) for path in paths),
        sweeping=word.pattern or any(workspace.is_relative_to(os.path.normpath(p)) for p in paths),
        many=word.may_match or any(map(os.path.isdir, paths)),
    )


def shortened(text: str) -> str:
    """On one line. The end of a path says as much as its beginning."""
    text, half = " ".join(text.split()), _NAME_CHARS // 2
    return text if len(text) <= _NAME_CHARS else f"{text[:half]}…{text[-half:]}"


def _name(path: Path, pattern: bool, workspace: Path) -> str:
    """A voice says nothing for ".", "*" or "~", which are the paths that matter most."""
    if pattern and path.name == "*":
        return f"everything in {_name(path.parent, False, workspace)}".replace("the whole ", "the ")
    plain = Path(os.path.normpath(path))
    if plain.is_relative_to(workspace) and is_outside(path, workspace):
        plain = Path(os.path.realpath(path))
    wholes = {
        Path.home(): "your home folder",
        Path(plain.anchor): "the whole disk",
        workspace: "the whole workspace",
    }
    name = shortened(str(plain.relative_to(workspace) if workspace in plain.parents else plain))
    return wholes.get(plain) or (f"whatever matches {name}" if pattern else name)
