"""How each known agent is started, installed and stripped of its tools."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from host_shim.api import HostError

NO_TOOLS = "no-tools"
"""The permission mode in which an agent can only write text."""
ASK = "ask"

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Mode:
    """A permission mode that is set up at launch, because the agent does not offer it over ACP."""

    env: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    session_meta: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Preset:
    """How to start a known agent, and how to install it."""

    command: tuple[str, ...]
    install: str = ""
    modes: Mapping[str, Mode] = field(default_factory=lambda: {NO_TOOLS: Mode()})


_CODEX_WITHOUT_TOOLS = {"features": {"shell_tool": False}, "web_search": "disabled"}
_CLAUDE_WITHOUT_TOOLS = {"claudeCode": {"options": {"tools": [], "strictMcpConfig": True}}}
_PRESETS = {
    "dsh": Preset(
        ("dsh", "--profile", "acp", "--patch", str(_HERE / "dsh_bridge.yml")),
        "pip install deepseek-harness-sdk==0.2.1rc2",
        dict.fromkeys(
            ("read-only", ASK, "workspace-write", "danger-full-access", NO_TOOLS), Mode()
        ),
    ),
    "claude": Preset(
        ("claude-agent-acp",),
        "npm install -g @agentclientprotocol/claude-agent-acp",
        {NO_TOOLS: Mode(session_meta=_CLAUDE_WITHOUT_TOOLS)},
    ),
    "codex": Preset(
        ("codex-acp",),
        "npm install -g @agentclientprotocol/codex-acp",
        {
            NO_TOOLS: Mode(
                {
                    "INITIAL_AGENT_MODE": "read-only",
                    "CODEX_CONFIG": json.dumps(_CODEX_WITHOUT_TOOLS),
                }
            )
        },
    ),
    "opencode": Preset(
        ("opencode", "acp"),
        "npm install -g opencode-ai",
        {
            ASK: Mode({"OPENCODE_PERMISSION": json.dumps({"edit": "ask", "bash": "ask"})}),
            NO_TOOLS: Mode({"OPENCODE_PERMISSION": json.dumps({"*": "deny"})}),
        },
    ),
    "gemini": Preset(
        ("gemini", "--acp"),
        "npm install -g @google/gemini-cli",
        {NO_TOOLS: Mode(arguments=("--admin-policy", str(_HERE / "gemini_no_tools.toml")))},
    ),
}


def find_preset(preset: str) -> Preset:
    name, _, line = preset.partition(":")
    if preset in _PRESETS:
        return _PRESETS[preset]
    if name != "acp":
        raise HostError(
            f"There is no agent {preset!r}. Choose from {', '.join(_PRESETS)} or acp:COMMAND."
        )
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""  # A backslash is part of a path there.
    try:
        command = tuple(words)
    except ValueError as error:
        raise HostError(f"The agent's command {line!r} cannot be read: {error}.") from None
    if not command:
        raise HostError('The agent needs a command, as in "acp:my-agent --stdio".')
    return Preset(command)


def agent_command(preset: str, *, path: str | None = None) -> list[str]:
    """The command that starts the agent, or a `HostError` that says how to install it.

    `path` is searched in place of PATH.
    """
    found = find_preset(preset)
    program, *arguments = found.command
    if preset == "dsh":
        launcher = _bundled_dsh()
    else:
        located = shutil.which(os.path.expanduser(program), path=path)  # noqa: PTH111 - never raises
        # The agent starts in the workspace, where a relative path would mean another file.
        launcher = [str(Path(located).absolute())] if located else []
    if not launcher:
        hint = f" Install it with: {found.install}" if found.install else ""
        raise HostError(f"The agent's program {program!r} was not found.{hint}")
    return [*launcher, *arguments]


def _bundled_dsh() -> list[str]:
    """The bridge is written for the pinned runtime, so a `dsh` on PATH will not do."""
    try:
        from deepseek_harness_runtime import resolve_bundled_launch_args

        return list(resolve_bundled_launch_args())
    except (ImportError, FileNotFoundError):
        return []
