"""Walks a command as bash would, and collects what each part of it does."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from host_shim.shell.effects import FETCH, UNREAD, Effect, Harm, Reading
from host_shim.shell.invocation import Invocation
from host_shim.shell.places import Folders, Word, locate, paths_of
from host_shim.shell.programs import assignment, effects_of

_MOST_CHARS = 200_000
_MOST_WORDS = 2000
_MOST_FOLDERS = 3
_UNKNOWN: Folders = frozenset({None})
_NOWHERE: Folders = frozenset()
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_LITERALS = ("word", "number", "string", "string_content", "raw_string", "concatenation")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_BRANCHES = ("elif_clause", "else_clause", "case_item")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_BLOCKS = ("program", "compound_statement", "do_group", *_BRANCHES)
_STATEMENTS = ("if_statement", "case_statement", "function_definition", "ERROR", *_LOOPS)
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.S)
# The parser takes these for spaces between words, and bash does not.
_MISREAD = re.compile(r"[\0-\x08\x0b-\x1f\x7f]|\S\\\n\S|(?<!\S)\\[ \t]")
_UNPARSED = Effect(Harm.UNREAD, "run", f"a command {UNREAD}")


class _After(NamedTuple):
    """Where the shell may be after a statement, if that succeeded and if it failed."""

    ok: Folders
    failed: Folders

    @property
    def either(self) -> Folders:
        return self.ok | self.failed


@dataclass(frozen=True)
class _Around:
    """What a statement gets from those around it."""

    folders: Folders
    fed_from: str | None = None
    redirects: tuple[Node, ...] = ()


def read_command(
    command: str, folder: str | Folders, workspace: str, start: str | None = None
) -> Reading:
    """Read `command` as if it ran in `folder`. It looks at the disk, and changes nothing.

    `start` is the folder that goes without saying. Otherwise that is `folder`, if it is just one.
    """
    folders = frozenset({Path(folder)}) if isinstance(folder, str) else folder
    walk = _Walk(Path(start or (folder if isinstance(folder, str) else workspace)), Path(workspace))
    try:
        effects = walk.script(command, folders)
    except RecursionError:
        return Reading([_UNPARSED], whole=False)
    effects += [walk.moved_to] if walk.moved_to else []
    return Reading(effects, walk.whole and all(UNREAD not in e.what + e.tail for e in effects))


def folders_after(command: str, folders: Folders, *, succeeded: bool) -> Folders:
    """Where a shell may be after `command`. If it is not known to have `succeeded`, or even run,
    that includes where it was.
    """
    if not re.search(r"\b(?:cd|pushd|popd)\b", command):
        return folders
    walk = _Walk(Path(), Path())
    try:
        if _UNPARSED in walk.script(command, folders):
            return _UNKNOWN
    except RecursionError:
        return _UNKNOWN
    return _few((walk.after.ok or folders) if succeeded else folders | walk.after.either)


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


class _Walk:
    """One pass over a command, and over the scripts that it gives to other shells."""

    def __init__(self, start: Path, workspace: Path) -> None:
        self.whole = True
        self.moved_to: Effect | None = None
        """A `cd` that no program followed. Some agents' shells stay there."""
        self.after = _After(_UNKNOWN, _UNKNOWN)
        """Where the script that was read last has left its shell."""
        self._start = start
        self._workspace = workspace
        self._effects: list[Effect] = []
        self._downloads: dict[str, str] = {}
        self._made: set[Path | None] = set()
        self._words = 0

    def script(self, text: str, folders: Folders) -> list[Effect]:
        if len(text) > _MOST_CHARS:
            return [_UNPARSED]
        outer, self._effects = self._effects, []
        source = text.replace("\0", "\x01").encode(errors="replace")
        root = Parser(_bash()).parse(source).root_node
        self.after = self._statement(root, _Around(folders))
        effects, self._effects = self._effects, outer
        return [*effects, _UNPARSED] if root.has_error or _MISREAD.search(text) else effects

    def _statement(self, node: Node, around: _Around) -> _After:
        here = _After(around.folders, around.folders)
        if node.type == "redirected_statement":
            return self._redirected(node, around)
        if node.type == "list":
            return self._list(node, around)
        if node.type == "pipeline":
            self._pipeline(node.named_children, around)
            return here
        if node.type == "command":
            return self._command(node, around)
        if node.type == "negated_command":
            return _After(*reversed(self._statement(node.named_children[0], around)))
        self._command(None, around)
        around = replace(around, redirects=())
        if node.type in _BLOCKS:
            return self._sequence(node, around)
        if node.type == "subshell":
            self._sequence(node, around)
        elif node.type in _STATEMENTS:
            return self._control(node, around)
        elif node.type != "comment":
            self._without_program(node, around)
        return here

    def _sequence(self, node: Node, around: _Around) -> _After:
        after = _After(around.folders, around.folders)
        for child in node.named_children:
            # What follows an `exit` is read all the same.
            before = _few(after.either or around.folders)
            after = self._statement(child, replace(around, folders=before))
            if child.next_sibling and child.next_sibling.type == "&":
                after = _After(before, before)
        return after

    def _control(self, node: Node, around: _Around) -> _After:
        """Any branch may be taken, so each part may run wherever an earlier one ended."""
        seen = around.folders
        for child in node.named_children:
            seen = _few(seen | self._statement(child, replace(around, folders=seen)).either)
        # A function can replace a program, and a loop that moves ends up anywhere.
        moves = node.type in _LOOPS and seen != around.folders
        self.whole &= not moves and node.type != "function_definition"
        if variable := node.child_by_field_name("variable"):
            self._effects.append(assignment(Word(_text(variable), known=False)))
        return _After(_UNKNOWN, _UNKNOWN) if moves else _After(seen, seen)

    def _list(self, node: Node, around: _Around) -> _After:
        left, *_, right = node.named_children
        first = self._statement(left, replace(around, redirects=()))
        return self._then(first, node, right, around)

    def _then(self, first: _After, joint: Node, right: Node, around: _Around) -> _After:
        both = any(child.type == "&&" for child in joint.children)
        folders = (first.ok if both else first.failed) or first.either or around.folders
        second = self._statement(right, replace(around, folders=_few(folders)))
        if both:
            return _After(second.ok, first.failed | second.failed)
        return _After(first.ok | second.ok, second.failed)

    def _pipeline(self, stages: Sequence[Node], around: _Around) -> None:
        begun = len(self._effects)
        for stage in stages:
            redirects = around.redirects if stage == stages[-1] else ()
            site = self._site_since(begun) or around.fed_from
            self._statement(stage, _Around(around.folders, site, redirects))

    def _redirected(self, node: Node, around: _Around) -> _After:
        """The parser hangs the last command's redirections on the whole list or pipeline."""
        body, begun = node.child_by_field_name("body"), len(self._effects)
        inner = replace(around, redirects=(*_redirects(node), *around.redirects))
        after = self._statement(body, inner) if body else self._command(None, inner)
        # And it puts the rest of a here-document's first line inside that redirection.
        for heredoc in (each for each in node.children if each.type == "heredoc_redirect"):
            for piped in (each for each in heredoc.children if each.type == "pipeline"):
                self._statement(piped, _Around(after.either, self._site_since(begun)))
            if right := heredoc.child_by_field_name("right"):
                after = self._then(after, heredoc, right, around)
        return after

    def _command(self, node: Node | None, around: _Around) -> _After:
        """A simple command, or with no node only its redirections."""
        begun, redirects = (
            len(self._effects),
            (*(_redirects(node) if node else ()), *around.redirects),
        )
        parts = (
            [part for part in node.named_children if part.type not in _REDIRECTS] if node else []
        )
        for redirect in redirects:  # Arguments may follow a redirection.
            parts += redirect.children_by_field_name("destination")[1:]
            parts += redirect.children_by_field_name("argument")
        words = []
        for part in parts:
            if part.type == "variable_assignment":
                self._without_program(part, around)
            elif part.type != "comment":
                words.append(self._word(part, around))
        call = Invocation(
            tuple(words), around.folders, self._start, self._workspace, self.script, self._downloads
        )
        for redirect in redirects:
            call = self._redirect(redirect, call, around)
        if self._words > _MOST_WORDS:
            self._effects.append(_UNPARSED)
            return _After(_UNKNOWN, _UNKNOWN)
        return self._invoke(replace(call, fed_from=self._site_since(begun) or around.fed_from))

    def _invoke(self, call: Invocation) -> _After:
        words = call.words
        while words[1:] and words[0].text in ("builtin", "command", "time"):
            words = words[1:]
        if words and words[0].text in ("cd", "pushd", "popd"):
            return self._change_folder(replace(call, words=words))
        effects = effects_of(call)
        self._effects += effects
        self.moved_to = None if effects else self.moved_to
        if words and words[0].text == "mkdir":
            self._made.update(*(paths_of(word, call.folders) for word in call.operands()))
        if words and words[0].text == "exit":
            return _After(_NOWHERE, _NOWHERE)
        return _After(call.folders, call.folders)

    def _change_folder(self, call: Invocation) -> _After:
        target = next(iter(call.operands()), Word("~" if call.program == "cd" else "-"))
        unknown = target.text[:1] in ("-", "+") or target.pattern or call.program == "popd"
        paths = _UNKNOWN if unknown else paths_of(target, call.folders)
        folders = frozenset(path and Path(os.path.normpath(path)) for path in paths)
        place = locate(Word("."), folders, self._workspace)
        name = place.name.replace("the whole ", "the ").removeprefix(". in ")
        self.moved_to = Effect(Harm.SLIGHT, "change to", name, "run cd", outside=place.outside)
        there = all(path is None or path in self._made or os.path.isdir(path) for path in paths)  # noqa: PTH112
        return _After(folders, folders if there else call.folders)

    def _redirect(self, node: Node, call: Invocation, around: _Around) -> Invocation:
        if node.type == "heredoc_redirect":
            return replace(call, script=self._heredoc(node, around))
        targets = node.children_by_field_name("destination") or node.named_children[-1:]
        operator = next((child.type for child in node.children if not child.is_named), "")
        if not targets or operator in (">&-", "<&-"):
            return call
        target = self._word(targets[0], around)
        if node.type == "herestring_redirect":
            return replace(call, script=target.text if target.known else None)
        if targets[0].type == "process_substitution" or (
            operator.endswith("&") and target.text.isdecimal()
        ):
            return call
        if ">" in operator:
            self._effects += call.write(target, append=">>" in operator)
        elif (place := call.place(target)).outside and not target.is_stream:
            self._effects.append(Effect(Harm.ORDINARY, "read", place.name, outside=True))
        return call

    def _heredoc(self, node: Node, around: _Around) -> str | None:
        """Its text, unless the shell would expand something in it."""
        parts = {child.type: child for child in node.children}
        body, start = parts.get("heredoc_body"), parts.get("heredoc_start")
        text = _text(body) if body else ""
        if body and start and not {*"'\"\\"} & {*_text(start)} and {*"$`"} & {*text}:
            self.whole = False
            self._substitutions(body, around)
            return None
        return text

    def _without_program(self, node: Node, around: _Around) -> None:
        """An assignment, a declaration or a test, or a word in the head of a loop."""
        if node.type == "variable_assignment":
            value, name = node.child_by_field_name("value"), _text(node).partition("=")[0]
            word = self._word(value, around) if value else Word("")
            self._effects.append(assignment(replace(word, text=f"{name}={word.text}")))
            self.whole &= "[" not in name
            return
        if node.type in ("declaration_command", "unset_command", "variable_assignments"):
            for child in node.named_children:
                if child.type != "variable_assignment":
                    self._effects.append(assignment(Word(_text(child), known=False)))
                self._without_program(child, around)
            return
        # Arithmetic runs substitutions even from inside quotes.
        self.whole &= not {*"$`"} & {*_text(node)}
        self._substitutions(node, around)

    def _word(self, node: Node, around: _Around) -> Word:
        self._words += 1
        node = node.named_children[0] if node.type == "command_name" else node
        text = _text(node)
        if (quoted := _quoted_heredoc(node)) is not None:
            return Word(quoted)
        bare = _QUOTED.sub("", text)
        if "\n" in bare or "\\\n" in text[:2] or text.startswith("\n"):
            self._effects.append(_UNPARSED)  # The parser has joined two lines.
        literal = all(each.type in _LITERALS for each in _descendants(node))
        if literal and not re.search(r"[$`]|\{[^{]*(?:,|\.\.)", bare):
            try:
                [word] = shlex.split(text)
            except ValueError:
                pass
            else:
                quoted_home = word.startswith("~") and not text.startswith("~")
                return Word("./" * quoted_home + word, pattern=bool({*"*?["} & {*bare}))
        self.whole = False
        self._substitutions(node, around)
        return Word(text, known=False)

    def _substitutions(self, node: Node, around: _Around) -> None:
        if node.type in _SUBSTITUTIONS:
            self.whole = False
            self._sequence(node, _Around(around.folders, around.fed_from))
        else:
            for child in node.named_children:
                self._substitutions(child, around)

    def _site_since(self, begun: int) -> str | None:
        fetches = (e.what for e in self._effects[begun:] if e.verb.startswith((FETCH, "send ")))
        return next(fetches, None)


def _quoted_heredoc(node: Node) -> str | None:
    """The text of `"$(cat <<'EOF' … EOF)"`, which is how agents write a commit message."""
    parts = list(_descendants(node))
    shape = "string command_substitution redirected_statement command command_name word"
    shape += " heredoc_redirect heredoc_start heredoc_body heredoc_end"
    if [part.type for part in parts] != shape.split():
        return None
    literal = _text(parts[3]) == "cat" and _text(parts[7])[0] in "'\""
    return _text(parts[8]).rstrip("\n") if literal else None


def _redirects(node: Node) -> Iterator[Node]:
    for child in node.children:
        if child.type in _REDIRECTS:
            yield child
            yield from _redirects(child)


def _descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from _descendants(child)


def _few(folders: Folders) -> Folders:
    return folders if len(folders) <= _MOST_FOLDERS else _UNKNOWN


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
