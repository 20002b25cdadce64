"""What an agent says about a tool call, put so that a person can be asked about it."""

import difflib
import json
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from host_shim.api import Edit, ToolCall
from host_shim.drivers.acp.wire import Json

SERVER_NAME = "hostshim"
"""Our MCP server, which agents name in front of its tools."""

_READ_ONLY_KINDS = ("read", "search", "think", "fetch")
_FILE_KINDS = ("read", "edit", "delete", "move")
_SPOKEN_CHARS = 80
_SPOKEN_FILES = 3


class AgentCall:
    """One call. ACP tells of it in pieces, and a permission request may carry only its id."""

    def __init__(self, call_id: str, cwd: str) -> None:
        self.id = call_id
        self.logged = False
        self.finished = False
        self.held = False
        self._cwd = cwd
        self._fields: Json = {}
        # Agents begin with the tool's name for a title, and later put the model's words there.
        self._first_title = ""

    def update(self, fields: Json) -> None:
        self._fields |= {key: value for key, value in fields.items() if value not in (None, [], {})}
        self._first_title = self._first_title or fields.get("title") or ""

    @property
    def status(self) -> str:
        return str(self._fields.get("status", "pending"))

    @property
    def described(self) -> bool:
        """Whether its arguments are known. A call is first announced while they stream."""
        return self.status != "pending" or "rawInput" in self._fields or bool(self._diffs())

    @property
    def output(self) -> str:
        texts = [part["content"].get("text", "") for part in self._content("content")]
        return "\n".join(texts) if texts else _as_text(self._fields.get("rawOutput"))

    def is_one_of(self, scoped_tools: Iterable[str]) -> bool:
        """Whether this is the agent's own account of a call to our MCP server."""
        match self._fields:
            case {"_meta": {"gemini-cli": {"mcp": {"server_name": server, "tool_name": tool}}}}:
                return server == SERVER_NAME and tool in scoped_tools
        # A command's title is the model's to choose, so that alone proves nothing.
        named_by_agent = self._kind == "other" or (
            self.arguments.keys() <= {"server", "tool", "arguments"}
            and self.arguments.get("server") == SERVER_NAME
        )
        return named_by_agent and any(
            re.fullmatch(
                rf"(mcp[_.]+)?{SERVER_NAME}[_.:/ ]+{name}|{name} \({SERVER_NAME} MCP Server\)",
                self._first_title,
            )
            for name in map(re.escape, scoped_tools)
        )

    def describe(self) -> ToolCall:
        kind = self._kind
        name = self._tool if kind in ("other", "think") else kind
        acts = kind not in _READ_ONLY_KINDS
        summary, detail = self._summary(), self._detail()
        return ToolCall(self.id, name, summary, detail, acts, self._parent, self._edits())

    def _edits(self) -> tuple[Edit, ...]:
        if diffs := self._diffs():
            return tuple(
                _edit(self._relative(d["path"]), d.get("oldText"), d.get("newText")) for d in diffs
            )
        if self._kind not in ("edit", "delete", "move"):
            return ()
        # With no diff, a tool's arguments commonly have the text under these names.
        old = self.arguments.get("old_string") or self.arguments.get("oldString")
        new = next(
            filter(None, map(self.arguments.get, ("content", "new_string", "newString"))), ""
        )
        return tuple(_edit(path, old, new) for path in self._paths())

    @property
    def _parent(self) -> str | None:
        match self._fields:
            case {"parent": str(parent)} | {
                "_meta": {"claudeCode": {"parentToolUseId": str(parent)}}
            }:
                return parent
        return None

    @property
    def _kind(self) -> str:
        return str(self._fields.get("kind", "other"))

    @property
    def _tool(self) -> str:
        return str(self._fields.get("name") or self._first_title or "a tool")

    @property
    def arguments(self) -> Json:
        arguments = self._fields.get("rawInput")
        return arguments if isinstance(arguments, dict) else {}

    @property
    def _command(self) -> str:
        command = self.arguments.get("command", "") if self._kind == "execute" else ""
        return shlex.join(map(str, command)) if isinstance(command, list) else str(command)

    def _summary(self) -> str:
        kind = self._kind
        if command := self._command.strip():
            if len(command) <= _SPOKEN_CHARS and "\n" not in command:
                return f"run {command}"
            return f"run a long command that starts with {_shorten(command.split()[0])}"
        if kind in _FILE_KINDS and (paths := self._paths()):
            replaces = "content" in self.arguments or any(
                not d.get("oldText") for d in self._diffs()
            )
            verb = "write" if kind == "edit" and replaces else kind
            few = len(paths) <= _SPOKEN_FILES
            return f"{verb} {' and '.join(paths) if few else f'{len(paths)} files'}"
        if kind == "search" and (pattern := self.arguments.get("pattern")):
            return f"search for {_shorten(str(pattern))}"
        if kind == "fetch" and (site := _hostname(self.arguments.get("url"))):
            return f"fetch a page from {site}"
        title = _shorten(str(self._fields.get("title") or self._tool))
        if kind == "execute":
            return f"run {title}"
        return title[0].lower() + title[1:] if " " in title else f"use {title.replace('_', ' ')}"

    def _detail(self) -> str:
        if self._command:
            folder = next(filter(None, map(self.arguments.get, ("workdir", "cwd"))), self._cwd)
            where = self._relative(str(folder))
            return self._command if where == "." else f"# in {where}\n{self._command}"
        if diffs := self._diffs():
            return "\n".join(line for diff in diffs for line in self._unified(diff))
        return _as_text(self._fields.get("rawInput")) or str(self._fields.get("title", ""))

    def _unified(self, diff: Json) -> Iterable[str]:
        path = self._relative(diff["path"])
        old, new = ((diff.get(side) or "").splitlines() for side in ("oldText", "newText"))
        return list(difflib.unified_diff(old, new, path, path, lineterm="")) or [f"+++ {path}"]

    def _paths(self) -> list[str]:
        places = [*self._diffs(), *self._fields.get("locations", ())]
        return list(dict.fromkeys(self._relative(place["path"]) for place in places))

    def _relative(self, path: str) -> str:
        """A path outside the working directory stays absolute, so that it stands out."""
        full = Path(os.path.normpath(Path(self._cwd, path)))
        return str(full.relative_to(self._cwd) if full.is_relative_to(self._cwd) else full)

    def _diffs(self) -> list[Json]:
        return self._content("diff")

    def _content(self, kind: str) -> list[Json]:
        return [part for part in self._fields.get("content", ()) if part["type"] == kind]


def _edit(path: str, old: object, new: object) -> Edit:
    before, after = (_as_text(text).splitlines() for text in (old, new))
    kept = sum(
        block.size for block in difflib.SequenceMatcher(a=before, b=after).get_matching_blocks()
    )
    return Edit(path, len(after) - kept, len(before) - kept)


def _hostname(url: object) -> str | None:
    try:
        return urlsplit(url).hostname if isinstance(url, str) else None
    except ValueError:
        return None


def _shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SPOKEN_CHARS else f"{text[:_SPOKEN_CHARS]}…"


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
