"""Which words name a command, a mode or an option of the agent's."""

import pytest

from voice_assistant.routing import agent_phrases as phrases

COMMANDS = [
    "compact",
    "review",
    "review-branch",
    "code-review",
    "memory",
    "memory show",
    "$imagegen",
]
MODES = {
    "read-only": "Read only",
    "default": "Manual",
    "acceptEdits": "Accept edits",
    "plan": "Plan",
}
LABELS = ["Postgres (Recommended)", "SQLite", "Search and replace", "No"]


@pytest.mark.parametrize(
    ("said", "line"),
    [
        ("Slash compact.", "/compact"),
        ("Okay, slash, Compact, please.", "/compact"),
        ("/Compact.", "/compact"),
        ("Forward slash code review", "/code-review"),
        ("slash review branch main", "/review-branch main"),
        ("Slash review the a < b check.", "/review the a < b check."),
        ("slash memory show", "/memory show"),
        ("slash image gen", "/$imagegen"),
        ("斜杠 compact", "/compact"),
        ("slash compaction", None),
        ("don't slash compact", None),
        ("add a slash compact command", None),
        ("open src/compact", None),
        ("backslash compact", None),
    ],
)
def test_a_command(said, line):
    rest = phrases.after_slash(said)
    assert (rest and phrases.command_in(rest, COMMANDS)) == line


@pytest.mark.parametrize(
    ("said", "mode"),
    [
        ("Switch to plan mode.", "plan"),
        ("Could you go into planning mode, please?", "plan"),
        ("switch to the read-only mode", "read-only"),
        ("Switch back to manual mode", "default"),
        ("enter accept edits mode", "acceptEdits"),
        ("切换到 plan 模式", "plan"),
        ("don't switch to plan mode", None),
        ("switch the editor to plan mode", None),
        ("switch to plan mode when the user clicks", None),
    ],
)
def test_a_mode(said, mode):
    name = phrases.mode_asked_for(said)
    assert (name and phrases.mode_named(name, MODES)) == mode


@pytest.mark.parametrize(
    ("said", "picks"),
    [
        ("Postgres, please.", [0]),
        ("SQ Lite", [1]),
        ("The second one.", [1]),
        ("option three", [2]),
        ("Two.", [1]),
        ("One.", [0]),
        ("the last one", [3]),
        ("No.", [3]),
        ("search and replace", [2]),
        ("SQLite and the first one", [1, 0]),
        ("not the first one", []),
        ("anything but Postgres", []),
        ("Postgres, but only in production", []),
        ("Postgres?", []),
        ("option nine", []),
    ],
)
def test_options(said, picks):
    several = tuple(LABELS[at] for at in picks)
    assert phrases.options_picked(said, LABELS, multiple=True) == several
    assert phrases.options_picked(said, LABELS, multiple=False) == several * (len(picks) == 1)


@pytest.mark.parametrize(("said", "picks"), [("four workers", ("4 workers",)), ("two", ())])
def test_a_number_among_numbers_is_no_position(said, picks):
    assert phrases.options_picked(said, ["2 workers", "4 workers"], multiple=False) == picks
