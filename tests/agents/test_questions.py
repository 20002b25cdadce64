"""Each real agent's own form of a command and of an edit becomes the same question."""

from tests.agents.script import Run, Write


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
