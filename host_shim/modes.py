"""Permission modes: the three that every agent has, and what each mode lets an agent do unasked."""

from enum import IntEnum

ASK = "ask"
ALLOW = "allow"
READ_ONLY = "read-only"
PERMISSION_MODES = (ASK, ALLOW, READ_ONLY)
NO_TOOLS = "no-tools"
"""The permission mode in which an agent can only write text."""


class Strictness(IntEnum):
    """How little an agent may do unasked. A greater value is stricter."""

    ANYTHING = 0
    UNKNOWN = 1
    """A mode or a setting of the agent's that we know nothing of."""
    REVIEWED = 2
    """A model decides in the user's place."""
    SANDBOXED = 3
    EDITS = 4
    USUALLY_ASKS = 5
    """It asks, unless its own settings choose another mode."""
    ASKS = 6
    PLANS = 7
    READS = 8
    NOTHING = 9


_Modes = dict[str | None, tuple[Strictness, str]]
"""By name, with None for the agent's default. The words go on from "the agent may"."""

_OWN_RULES = "do whatever its own settings allow"
_ANYTHING = (Strictness.ANYTHING, "do anything")
_UNKNOWN = (Strictness.UNKNOWN, _OWN_RULES)
_ASKS = (Strictness.ASKS, "read, and do what its own rules allow; it asks before other changes")
_READS = (Strictness.READS, "read; changes are refused, unless its own rules allow them")
_EDITS = (Strictness.EDITS, "read and edit files in the workspace; it asks before commands")
_PLANS = (Strictness.PLANS, "read and write a plan; it asks before it goes ahead")
_SANDBOXED = (Strictness.SANDBOXED, "edit files and run commands in the workspace")
_REVIEWED = (Strictness.REVIEWED, "edit files and run commands, as far as a model finds that safe")
_CHECKS = "read, and run tests, checks and builds"

_BUILT_IN: _Modes = {
    **dict.fromkeys((None, ASK), (Strictness.ASKS, f"{_CHECKS}; it asks before other commands")),
    ALLOW: (Strictness.ANYTHING, "run every command that the project declares"),
    READ_ONLY: (Strictness.READS, f"{_CHECKS}; other commands are refused"),
}
_OUTSIDE: _Modes = {
    ASK: _ASKS,
    ALLOW: _ANYTHING,
    READ_ONLY: _READS,
    NO_TOOLS: (Strictness.NOTHING, "only write text"),
}
_MODES: dict[str, _Modes] = {
    "commands": _BUILT_IN,
    "model": _BUILT_IN,
    "claude": {
        **_OUTSIDE,
        **dict.fromkeys((None, "auto"), _REVIEWED),
        "default": _ASKS,
        "acceptEdits": _EDITS,
        "plan": _PLANS,
        "bypassPermissions": _ANYTHING,
    },
    "codex": {
        **_OUTSIDE,
        **dict.fromkeys((None, "agent"), _REVIEWED),
        "workspace-write": _SANDBOXED,
        "agent-full-access": _ANYTHING,
    },
    "gemini": {
        **_OUTSIDE,
        None: (Strictness.USUALLY_ASKS, _ASKS[1]),
        "default": _ASKS,
        "autoEdit": _EDITS,
        "plan": _PLANS,
        "yolo": _ANYTHING,
    },
    "dsh": {
        **_OUTSIDE,
        **dict.fromkeys((None, "workspace-write"), _SANDBOXED),
        "danger-full-access": _ANYTHING,
    },
    "opencode": {
        **_OUTSIDE,
        **dict.fromkeys((None, "build"), (Strictness.UNKNOWN, "edit files and run commands")),
    },
    # All that we can do is answer the requests that it chooses to make.
    "acp": {
        **_OUTSIDE,
        ASK: (Strictness.ASKS, f"{_OWN_RULES}; what it asks is put to you"),
        READ_ONLY: (Strictness.READS, f"{_OWN_RULES}; a change that it asks for is refused"),
    },
}


def strictness(preset: str, mode: str | None) -> Strictness:
    """For comparing two modes of one agent. None is the agent's default."""
    # A plugin's driver is taken to mean by the shared names what we do.
    return _MODES.get(preset.partition(":")[0], _OUTSIDE).get(mode, _UNKNOWN)[0]


def is_known(preset: str, mode: str | None) -> bool:
    """Whether the agent surely has the mode. An outside agent may have more."""
    return mode is None or mode in _known(preset)


def describe_mode(preset: str, mode: str | None) -> str:
    """One line on what the agent may do unasked."""
    may = _known(preset).get(mode, _UNKNOWN)[1]
    which = f"Permission mode {mode}" if mode else "Default permission mode"
    return f"{which}: without asking, the agent may {may}."


def _known(preset: str) -> _Modes:
    return _MODES.get(preset.partition(":")[0], {})
