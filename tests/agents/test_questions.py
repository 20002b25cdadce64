"""Each real agent's own form of a command and of an edit becomes the same question."""

import pytest

from tests.agents.script import Own, Run, Write


async def test_a_command_and_an_edit_are_asked_about_by_what_they_do(agent, model):
    steps = Write(agent.workspace / "a.txt", "hi\n"), Run("touch b && touch c", escalate=True)
    async with agent.open(permission_mode="ask") as rig:
        rig.allow = False
        for step in steps:
            model.steps.clear()  # Codex ends its turn at a refusal.
            model.queue(step, "I could not.")
            await rig.run("Write them.")
    assert [(call.summary, call.grants) for call in rig.asked] == [
        ("write 1 line to a.txt", ("edit files in the workspace",)),
        ("run touch b and touch c", ("run touch",)),
    ]


async def questions(agent, model, *turns, mode="ask"):
    """What is asked in these turns, all of which is refused."""
    async with agent.open(permission_mode=mode) as rig:
        rig.allow = False
        for steps in turns:
            model.steps.clear()
            model.queue(*steps, "I could not.")
            await rig.run("Go on.")
    return [(call.summary, call.grants) for call in rig.asked]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
async def test_a_command_is_read_where_an_earlier_turn_left_the_shell(agent, model):
    (agent.workspace / "src/deep").mkdir(parents=True)
    (agent.workspace / "src/a.py").touch()
    moves = Run("cd src"), Run("cd deep && ls missing")
    asked = await questions(agent, model, moves, [Run("pwd"), Run("cp b.py a.py")])
    assert asked == [("overwrite src/a.py, and copy src/b.py to src/a.py", ())]
    assert f"{agent.workspace}/src" in model.requests[-1].text
    assert f"{agent.workspace}/src/deep" not in model.requests[-1].text


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
async def test_no_standing_permission_answers_in_plan_mode(agent, model):
    asked = await questions(agent, model, [Run("touch b")], mode="plan")
    assert asked == [("run touch b", ())]


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
async def test_a_patch_that_moves_a_file_onto_another_says_so(agent, model):
    for name in ("b.py", "orders.csv"):
        (agent.workspace / name).write_text("1\n")
    patch = "*** Begin Patch\n*** Update File: b.py\n*** Move to: orders.csv\n@@\n{}*** End Patch\n"
    changed, same = ([Own("apply_patch", patch.format(hunk))] for hunk in ("-1\n+2\n", " 1\n"))
    moved = ("overwrite orders.csv, and move b.py to orders.csv", ())
    assert await questions(agent, model, changed, same) == [moved, moved]


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
async def test_a_file_that_is_emptied_is_not_said_to_be_deleted(agent, model):
    (notes := agent.workspace / "notes.txt").write_text("hi\n")
    assert await questions(agent, model, [Write(notes, "")]) == [("empty notes.txt", ())]
