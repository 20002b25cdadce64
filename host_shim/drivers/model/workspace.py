"""The default tools: read and search one folder, and run what it declares."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import anyio
from pydantic_ai.toolsets import FunctionToolset

from host_shim.api import ToolRefusedError
from host_shim.driver import DriverContext
from host_shim.drivers.commands.catalog import discover, read_text
from host_shim.drivers.commands.running import run_command as run_declared
from host_shim.drivers.model.supervision import SUPERVISES_ITSELF
from host_shim.turn import Turn

_FILE_BYTES = 2_000_000
_SEARCHED_BYTES = 200_000_000
_SEARCHED_FOLDERS = 5000
_ANSWER_CHARS = 20_000
_COMMAND_OUTPUT_CHARS = 6000
_LINE_CHARS = 500
_NOT_SEARCHED = {"node_modules", "__pycache__", "venv", "target", "dist"}


class Files:
    """The docstrings of its public methods are what the model reads."""

    def __init__(self, workspace: str, cwd: str) -> None:
        self._root = Path(workspace)
        self._cwd = Path(cwd)

    def list_files(self, path: str = ".") -> str:
        """List one folder of the project. The names of folders end with a slash."""
        entries = sorted(self._inside(path).iterdir())
        return _bounded(entry.name + "/" * entry.is_dir() for entry in entries) or "It is empty."

    def read_file(self, path: str, first_line: int = 1) -> str:
        """Read a text file with line numbers. To go on in a long file, give a later first_line."""
        numbered = (f"{number}: {line}" for number, line in _lines(self._inside(path)))
        return _bounded(islice(numbered, max(first_line - 1, 0), None)) or "There are no lines."

    def search_files(self, text: str, path: str = ".") -> str:
        """Find the lines that contain the exact text, in any case, in a file or under a folder."""
        return _bounded(self._matches(text.casefold(), self._inside(path))) or "No line has it."

    def _matches(self, text: str, start: Path) -> Iterator[str]:
        searched = 0
        walk = [(str(start.parent), [], [start.name])] if start.is_file() else os.walk(start)
        for count, (parent, folders, names) in enumerate(walk):
            folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_SEARCHED)
            for name in sorted(names):
                if searched > _SEARCHED_BYTES or count > _SEARCHED_FOLDERS:
                    yield "[The search stopped early. Search a smaller folder.]"
                    return
                with suppress(OSError, ToolRefusedError):
                    file = self._inside(str(Path(parent, name)))
                    shown = os.path.relpath(file, self._cwd.resolve())
                    for number, line in _lines(file):
                        searched += len(line)
                        if text in line.casefold():
                            yield f"{shown}:{number}: {line}"

    def _inside(self, path: str) -> Path:
        root, resolved = self._root.resolve(), Path(os.path.realpath(self._cwd / path))
        if not resolved.is_relative_to(root):
            raise ToolRefusedError(f"{path} is outside the workspace.")
        parts = [part.casefold() for part in resolved.relative_to(root).parts]
        if any(part in (".git", ".env") or part.startswith(".env.") for part in parts):
            raise ToolRefusedError(f"{path} may hold secrets, so it is not read.")
        if not resolved.exists():
            raise ToolRefusedError(f"{path} does not exist.")
        return resolved


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    if not file.is_file() or file.stat().st_size > _FILE_BYTES:
        raise ToolRefusedError(f"{file.name} is not a file of at most {_FILE_BYTES:,} bytes.")
    text = read_text(file)
    if "\0" in text:
        raise ToolRefusedError(f"{file.name} is not a text file.")
    return enumerate(text.removesuffix("\n").split("\n") if text else (), 1)


def _bounded(lines: Iterator[str]) -> str:
    answer = ""
    for line in lines:
        if len(answer) > _ANSWER_CHARS:
            return answer + "[There is more.]"
        answer += f"{line[:_LINE_CHARS]}{'…' * (len(line) > _LINE_CHARS)}\n"
    return answer.removesuffix("\n")


def workspace_tools(context: DriverContext, turn: Turn) -> FunctionToolset[Any]:
    def list_commands() -> str:
        """List the commands that run_command takes: tests, checks, builds and git questions."""
        catalog = discover(Path(context.cwd))
        lines = (
            f"{c.name}{' (needs permission)' * c.acts}{c.description and f': {c.description}'}"
            for c in catalog.commands
        )
        return _bounded(iter([*catalog.problems, *lines])) or "The project declares none."

    async def run_command(name: str) -> str:
        """Run a command by its exact name from list_commands. Arguments cannot be added."""
        catalog = await anyio.to_thread.run_sync(discover, Path(context.cwd))
        if (command := catalog.get(name)) is None:
            declared = await anyio.to_thread.run_sync(list_commands)
            raise ToolRefusedError(f"{name!r} is not a declared command. These are:\n{declared}")
        outcome = await run_declared(context, turn, command)
        output = outcome.output[-_COMMAND_OUTPUT_CHARS:]
        return f"{outcome.headline} {outcome.facts}\n\n{output}".strip()

    files = Files(context.options.workspace, context.cwd)
    tools: FunctionToolset[Any] = FunctionToolset()
    for reader in (files.list_files, files.read_file, files.search_files, list_commands):
        tools.add_function(reader, metadata={"read_only": True})
    tools.add_function(run_command, metadata=SUPERVISES_ITSELF)
    return tools
