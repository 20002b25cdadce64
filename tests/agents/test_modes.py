"""What each real agent does, asks and is refused in each permission mode."""

from tests.agents.script import Run, Write, report

ASKING = {"claude": "default", "codex": "read-only", "gemini": "default"}


async def test_it_reports_writes_and_runs(agent, model):
    notes = agent.workspace / "notes.txt"
    model.queue(report("progress", "Half done.", "tell_user"), Write(notes, "hi\n"))
    model.queue(Run("touch ran", escalate=True), "Done.")
    async with agent.open(permission_mode=ASKING[agent.name]) as rig:
        rig.allow = True
        await rig.complete("Write the notes.")
    assert rig.reports == [("progress", "Half done.")]
    assert [call.name for call in rig.asked][-2:] == ["edit", "execute"]
    assert notes.read_text() == "hi\n"
    assert (agent.workspace / "ran").exists()
    assert rig.said == ["Done."]
