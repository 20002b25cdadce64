"""Whole conversations with each real agent. Each is long, as an agent takes seconds to start."""

from tests.agents.script import Run


async def test_a_command_waits_for_a_spoken_yes(agent, model, voice):
    await voice.open("ask")
    model.queue(Run("touch ran", escalate=True), "It ran.")
    task = await voice.delegate("Make the file.")
    await voice.asked()
    assert not (agent.workspace / "ran").exists()
    await voice.speak("yes")
    assert await voice.ending(task) == "completed"
    assert (agent.workspace / "ran").exists()
    await voice.hears("It ran.")
