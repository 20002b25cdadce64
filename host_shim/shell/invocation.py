"""One program with its arguments, and the effects that can be made from it."""

import re
import shlex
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
_REMOTE = re.compile(r"(?:--[\w-]+=)?(?:\S+@\S+:\S*|[\w.+\[\]:-]+:(?:\S*[/~.]\S*)?)")
_WHOLE_CHARS = 70
_LEADING_CHARS = 50
_GRANT_CHARS = 140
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
    def is_plain(self) -> bool:
        return self.program in group("plain")

    @property
    def options(self) -> list[str]:
        return sorted({word.text for word in self.arguments if word.is_option})

    def place(self, word: Word) -> Place:
        return locate(word, self.folders, self.workspace)

    def run(self, *, any_operands: bool = False) -> Effect:
        """The effect of a program of which nothing worse is known.

        Its grant is for these very words, unless other operands are known to do no more harm.
        """
        grant = self._grant(any_operands=any_operands or self.is_plain)
        if self.program in group("slight"):
            return Effect(Harm.SLIGHT, "run", self.label, grant)
        away = self._outside_arguments()
        said, abridged = self._spoken(away)
        outside = self.place(Word(".")).outside or bool(away) or self._is_foreign()
        return Effect(Harm.ORDINARY, "run", said + self._where, grant, abridged, outside)

    def destroys(self) -> Effect:
        """For a program that is known to destroy, where what it destroys is not known."""
        return replace(self.run(), harm=Harm.DESTROYS, grant=None)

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

    @property
    def _where(self) -> str:
        if None in self.folders:
            return f" in a folder {UNREAD}"
        here = self.place(Word(".")).name.replace("the whole ", "the ")
        return "" if self.folders == {self.start} else f" in {here}"

    def _grant(self, *, any_operands: bool) -> str | None:
        if None in self.folders or len(self.folders) > 1 or any(word.said for word in self.words):
            return None
        texts = [word.text for word in self.arguments]
        if not self.is_plain and any(map(_REMOTE.fullmatch, texts)):
            return None
        words = [*self.subcommands(), *self.options] if any_operands else texts
        grant = f"run {self.runner}{shlex.join([self.program, *words])}"
        grant += "" if any_operands else self._where
        # The user is told what it covers, so it has to be fit to say.
        return grant if len(grant) <= _GRANT_CHARS and grant.isprintable() else None

    def _spoken(self, away: list[Word]) -> tuple[str, bool]:
        """The command, or its beginning and the words that matter; and whether any is left out."""
        words = [(word, text) for word in self.arguments if (text := self._said(word))]
        fits = len(" ".join([self.program, *(text for _, text in words)])) <= _WHOLE_CHARS
        named = self.subcommands()[:3]
        kept, length = [], len(self.program)
        for word, text in words:
            length += len(text) + 1
            matters = not self.is_plain and (
                word.text in named
                or any(word is last for last in self.words[-2:])  # Source and target.
                or is_destroying(word.text)
                or bool(re.fullmatch(r"\S*[:@]\S*", word.text))
            )
            if fits or length <= _LEADING_CHARS or matters or word.said or word in away:
                kept.append(text)
        short = [shortened(text) for text in kept]
        abridged = len(kept) < len(words) or any(
            cut != " ".join(text.split()) for cut, text in zip(short, kept, strict=True)
        )
        return self.runner + " ".join([shortened(self.program), *short]), abridged

    def _said(self, word: Word) -> str:
        if word.said:
            return f"on {word.said}"
        if not word.known:
            return "" if UNREAD in (name := self.place(word).name) else name
        # A voice says only "a link" for an address, and its site is what matters.
        text = "".join(c if c.isprintable() else " " for c in _ADDRESS.sub(r"\1", word.text))
        return f"'{text}'" if " " in text else text

    def _is_foreign(self) -> bool:
        return "/" in self.program and self.place(self.words[0]).outside

    def _outside_arguments(self) -> list[Word]:
        pattern = self.operands()[:1] if self.family in group("matchers") else []
        here, away = self.place(Word(".")), []
        for word in self.arguments:
            if word.known and not word.is_stream and not any(word is each for each in pattern):
                leaves = _LEAVES.fullmatch(word.text)
                path = replace(word, text=leaves[1]) if leaves else word
                if (leaves or len(word.text) < 256) and (not here.outside or "/" in path.text):
                    away += [word] if self.place(path).outside else []
        return away


def is_destroying(text: str) -> bool:
    """Whether a subcommand or an option says that it destroys, as "--force-reset" does."""
    return bool({*re.split(r"[-_:=]", text.lower())} & group("destroying"))


def _is_option(text: str, option: str) -> bool:
    if len(option) == 2:
        return bool(re.match(rf"-[A-Za-z0-9]*{option[1]}", text))
    return text.partition("=")[0] == option
