"""One program with its arguments, and the effects that can be made from it."""

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from host_shim.shell.effects import UNREAD, Effect, Harm
from host_shim.shell.places import Folders, Place, Word, locate, shortened

_SYSTEM = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew)?/s?bin/(?=[^/]+$)")
_ADDRESS = re.compile(r"^[\w+]+://(?:[^/@]*@)?([^/?#]+).*")
_BARE = re.compile(r"[A-Za-z][\w:-]*")
_LEAVES = re.compile(r"(?:--?[\w-]+=|\w+=|-\w)?@?((?:[/~]|(?:[^\s=]*/)?\.\.(?:/|$)).*)", re.S)


@cache
def table() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "programs.toml").read_text(encoding="utf-8"))


@cache
def group(name: str) -> frozenset[str]:
    return frozenset(table()[name].split())


@dataclass(frozen=True)
class Invocation:
    """A simple command, with what the shell around it gives it."""

    words: tuple[Word, ...]
    folders: Folders
    start: Path
    """The folder in which the whole command began."""
    workspace: Path
    read_script: Callable[[str, Folders], list[Effect]]
    downloads: dict[str, str]
    """The site that each file came from, by the file's name. The whole command shares it."""
    fed_from: str | None = None
    """The site whose download is its input, or is substituted into its arguments."""
    script: str | None = None
    """The text of its here-document."""
    runner: str = ""
    """What is said before its name, such as "npx "."""

    @property
    def program(self) -> str:
        system = _SYSTEM.match(self.words[0].text)
        return self.words[0].text[system.end() if system else 0 :]

    @property
    def family(self) -> str:
        """The name to look up: "python" for ".venv/bin/python3.12"."""
        name = PurePosixPath(self.program).name or self.program
        return re.sub(r"(?<=python)[\d.]+$|(?<=^mkfs)\..*|(?<=.)@.*", "", name)

    @property
    def arguments(self) -> tuple[Word, ...]:
        return self.words[1:]

    def operands(self, valued: Iterable[str] = ()) -> list[Word]:
        """The arguments that are neither options nor the values of those in `valued`."""
        found: list[Word] = []
        rest = iter(self.arguments)
        for word in rest:
            if word.text == "--":
                found += rest
            elif word.text in valued:
                next(rest, None)
            elif not word.is_option:
                found.append(word)
        return found

    def has(self, *options: str) -> bool:
        """Whether it has one of the options. A short one may be in a cluster, as in -rf."""
        return any(_is_option(word.text, option) for word in self.arguments for option in options)

    def values(self, *options: str) -> list[Word]:
        found = []
        for word, following in zip(self.arguments, (*self.words[2:], Word("")), strict=False):
            for option in (option for option in options if _is_option(word.text, option)):
                joined = word.text.partition(option[1] if len(option) == 2 else "=")[2]
                found.append(replace(word, text=joined) if joined else following)
        return found

    def subcommands(self) -> list[str]:
        if self.family in group("plain"):
            return []
        valued = table()["valued"].get(self.family, "").split()
        operands = self.operands(valued)
        bare = [word.text for word in operands if _BARE.fullmatch(word.text)]
        depths = table()["depth"]
        depth = depths.get(" ".join([self.family, *bare[:1]]), depths.get(self.family))
        # After an unknown option, the next word may be its value and not the subcommand.
        leading = takewhile(lambda word: [word] != operands[:depth][-1:], self.arguments)
        sure = all(word.text in valued for word in leading if word.is_option)
        return [word.text for word in operands[:depth]] if depth and sure else bare

    @property
    def label(self) -> str:
        return shortened(self.runner + " ".join([self.program, *self.subcommands()[:3]]))

    @property
    def verbatim(self) -> str | None:
        # A voice says only "a link" for an address, and its site is what matters.
        texts = [self.program, *(_ADDRESS.sub(r"\1", word.text) for word in self.arguments)]
        sayable = all(word.known and not word.said for word in self.words)
        if not sayable or not all(text.isprintable() for text in texts):
            return None
        return self.runner + " ".join(f"'{text}'" if " " in text else text for text in texts)

    def place(self, word: Word) -> Place:
        return locate(word, self.folders, self.workspace)

    def run(self, subcommands: list[str] | None = None) -> Effect:
        """The effect of a program of which nothing worse is known."""
        named = self.subcommands() if subcommands is None else subcommands
        grant = f"run {self.runner}{' '.join([self.program, *named])}"
        label = shortened(self.runner + " ".join([self.program, *named[:3]]))
        if self.family in group("slight") and self.program == self.family:
            return Effect(Harm.SLIGHT, "run", label, grant)
        here, away = self.place(Word(".")), self._outside_arguments()
        where = "" if self.folders == {self.start} else f" in {here.name}"
        if None in self.folders:
            where, grant = f" in a folder {UNREAD}", ""
        verbatim = self.verbatim and self.verbatim + where
        what = f"{label} on {away[0].name}{' and more' * bool(away[1:])}" if away else label + where
        outside = here.outside or bool(away) or self._is_foreign()
        return Effect(Harm.ORDINARY, "run", what, grant, verbatim, outside)

    def destroys(self, marks: Iterable[str] = ()) -> Effect:
        """For a program that is known to destroy, where what it destroys is not known."""
        plain = self.run()
        what = " ".join([self.label, *(mark for mark in marks if mark not in self.label.split())])
        short = plain.verbatim and len(plain.verbatim) <= 50
        what = str(plain.verbatim) if short else shortened(what)
        return Effect(Harm.DESTROYS, "run", what, outside=plain.outside)

    def unread(self) -> Effect:
        if self.fed_from:
            return Effect(Harm.RUNS_DOWNLOAD, "download and run", f"a script from {self.fed_from}")
        return Effect(Harm.UNREAD, "run", self.label, tail=f" with code {UNREAD}")

    def change(self, harm: Harm, verb: str, word: Word) -> Effect:
        place = self.place(word)
        return Effect(harm, verb, place.name, outside=place.outside, sweeping=place.sweeping)

    def write(self, word: Word, *, append: bool = False) -> list[Effect]:
        if word.is_stream:
            return []
        place = self.place(word)
        if place.exists and not append:
            return [Effect(Harm.OVERWRITES, "overwrite", place.name, outside=place.outside)]
        verb = "add to" if append else "write"
        grant = None if place.guarded else f"{verb} {place.name}"
        return [Effect(Harm.ORDINARY, verb, place.name, grant, outside=place.outside)]

    def _is_foreign(self) -> bool:
        return "/" in self.program and self.place(self.words[0]).outside

    def _outside_arguments(self) -> list[Place]:
        pattern = self.operands()[:1] if self.family in group("matchers") else []
        paths = []
        for word in self.arguments:
            if word.known and not word.is_stream and not any(word is each for each in pattern):
                leaves = _LEAVES.fullmatch(word.text)
                paths += [replace(word, text=leaves[1])] if leaves else []
                paths += [word] if not leaves and len(word.text) < 256 else []
        here = self.place(Word("."))
        places = (self.place(path) for path in paths if not here.outside or "/" in path.text)
        return [place for place in places if place.outside]


def _is_option(text: str, option: str) -> bool:
    if len(option) == 2:
        return bool(re.match(rf"-[A-Za-z0-9]*{option[1]}", text))
    return text.partition("=")[0] == option
