"""How each known agent is started, installed and set up for each permission mode."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from host_shim.api import HostError
from host_shim.modes import ALLOW, ASK, NO_TOOLS, PERMISSION_MODES, READ_ONLY

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Mode:
    """How an agent is set up for a permission mode that it does not offer under that name.

    The driver does the rest: under `allow` it grants each request, and under `read-only` it refuses
    each one that acts. So `allow` leaves the agent asking, and its tools can still be held.
    """

    own: str | None = None
    """The agent's own mode to select."""
    env: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    session_meta: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Preset:
    """How to start a known agent, how to install it, and where it differs from the others."""

    command: tuple[str, ...]
    install: str = ""
    modes: Mapping[str, Mode] = field(
        default_factory=lambda: dict.fromkeys((*PERMISSION_MODES, NO_TOOLS), Mode())
    )
    login: str = ""
    """The command with which a user logs in."""
    key_variables: tuple[str, ...] = ()
    """Where it finds an API key, if it uses one only after ACP's `authenticate`."""
    hides_guidance: bool = False
    """Whether its model sees an MCP server's tools and instructions only after a search."""
    delays_steers_while_asking: bool = False
    """Whether it keeps a steer for the end of its work if a permission request is open."""
    if_tools_unlisted: str = "Check that its settings allow MCP servers."
    asks_in_forms: bool = True
    """Whether it is told that we fill in forms."""


def _claude_options(**options: object) -> dict[str, Any]:
    return {"claudeCode": {"options": options}}


def _opencode_rules(rules: Mapping[str, str]) -> Mode:
    return Mode(env={"OPENCODE_PERMISSION": json.dumps(rules)})


def _gemini_policy(name: str) -> tuple[str, ...]:
    return ("--admin-policy", str(_HERE / f"gemini_{name}.toml"))


_CODEX_WITHOUT_TOOLS = {"features": {"shell_tool": False}, "web_search": "disabled"}
_PRESETS = {
    "dsh": Preset(
        ("dsh", "--profile", "acp", "--patch", str(_HERE / "dsh_bridge.yml")),
        "pip install deepseek-harness-sdk==0.2.1rc2",
        dict.fromkeys(
            (*PERMISSION_MODES, "workspace-write", "danger-full-access", NO_TOOLS), Mode()
        ),
    ),
    "claude": Preset(
        ("claude-agent-acp",),
        "npm install -g @agentclientprotocol/claude-agent-acp",
        {
            ASK: Mode("default"),
            ALLOW: Mode("default"),
            # It keeps its shell, with which it also searches.
            READ_ONLY: Mode(
                "default",
                session_meta=_claude_options(disallowedTools=["Edit", "Write", "NotebookEdit"]),
            ),
            NO_TOOLS: Mode(session_meta=_claude_options(tools=[], strictMcpConfig=True)),
        },
        login="claude-agent-acp --cli auth login",
        delays_steers_while_asking=True,
    ),
    "codex": Preset(
        ("codex-acp",),
        "npm install -g @agentclientprotocol/codex-acp",
        {
            # Its own "read-only" is a sandbox, which it asks to leave for every change.
            ASK: Mode("read-only"),
            ALLOW: Mode("workspace-write"),
            READ_ONLY: Mode("read-only"),
            NO_TOOLS: Mode(
                env={
                    "INITIAL_AGENT_MODE": "read-only",
                    "CODEX_CONFIG": json.dumps(_CODEX_WITHOUT_TOOLS),
                }
            ),
        },
        login="codex-acp cli login",
        key_variables=("CODEX_API_KEY", "OPENAI_API_KEY"),
        hides_guidance=True,
        # It would leave a question's form open and end its turn, which withdraws the form.
        asks_in_forms=False,
    ),
    "opencode": Preset(
        ("opencode", "acp"),
        "npm install -g opencode-ai",
        {
            ASK: _opencode_rules({"edit": "ask", "bash": "ask"}),
            ALLOW: Mode(),
            READ_ONLY: _opencode_rules({"edit": "deny", "bash": "deny"}),
            NO_TOOLS: _opencode_rules({"*": "deny"}),
        },
        login="opencode auth login",
    ),
    "gemini": Preset(
        ("gemini", "--acp"),
        "npm install -g @google/gemini-cli",
        {
            ASK: Mode("default"),
            ALLOW: Mode("default"),
            READ_ONLY: Mode("default", arguments=_gemini_policy("read_only")),
            NO_TOOLS: Mode(arguments=_gemini_policy("no_tools")),
        },
        login="gemini",
        if_tools_unlisted=(
            "Gemini loads them only in a folder that it trusts. To trust this one, "
            "run gemini in it and answer its question, or use /permissions there."
        ),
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
        launcher = _with_own_node(Path(located).absolute()) if located else []
    if not launcher:
        hint = f" Install it with: {found.install}" if found.install else ""
        raise HostError(f"The agent's program {program!r} was not found.{hint}")
    return [*launcher, *arguments]


def login_command(preset: str, path: str | None) -> str:
    """As the user can type it: in full, if the program is on `path` and not on their own PATH."""
    login = find_preset(preset).login
    program, _, arguments = login.partition(" ")
    located = shutil.which(program, path=path)
    if located is None or shutil.which(program):
        return login
    return f"{shlex.join(_with_own_node(Path(located)))} {arguments}".strip()


def _with_own_node(program: Path) -> list[str]:
    """A script that npm installed beside a Node is run by that one, wherever it is on PATH."""
    node = shutil.which("node", path=program.parent) if program.resolve().suffix == ".js" else None
    return [node, str(program)] if node else [str(program)]


def _bundled_dsh() -> list[str]:
    """The bridge is written for the pinned runtime, so a `dsh` on PATH will not do."""
    try:
        from deepseek_harness_runtime import resolve_bundled_launch_args

        return list(resolve_bundled_launch_args())
    except (ImportError, FileNotFoundError):
        return []
