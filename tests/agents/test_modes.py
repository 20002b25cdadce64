"""What each real agent does, asks and is refused in each permission mode."""

import anyio

from host_shim.api import AgentOffer, TurnUsage
from host_shim.modes import is_known
from tests.agents.dialects import INPUT_TOKENS, OUTPUT_TOKENS
from tests.agents.script import Run, Write, report
from voice_assistant.testing import until


def mode_choice(rig):
    offers = rig.logged(AgentOffer)[-1:]
    return next((c for o in offers for c in o.choices if c.option == "permission_mode"), None)


async def test_ask_allow_and_read_only_mean_the_same_for_each(agent, model):
    notes, ran = agent.workspace / "notes.txt", agent.workspace / "ran"
    progress = report("progress", "Half done.", "tell_user")
    write, run = Write(notes, "hi\n"), Run("touch ran", escalate=True)

    async with agent.open(permission_mode="ask") as rig:
        rig.allow = True
        model.queue(progress, write, run, "Done.")
        await rig.complete("Write the notes.")
        assert [call.name for call in rig.asked] == ["edit", "execute"]
        assert (notes.read_text(), ran.exists(), rig.said) == ("hi\n", True, ["Done."])
        assert rig.reports == [("progress", "Half done.")]
        assert [call.name for call in rig.calls] == ["tell_user", "edit", "execute"]
        [usage] = (each.usage for each in rig.logged(TurnUsage))
        assert (usage.input_tokens, usage.output_tokens) == (4 * INPUT_TOKENS, 4 * OUTPUT_TOKENS)

        choice = await until(lambda: mode_choice(rig))
        assert (choice.current, [*choice.values][:3]) == ("ask", ["ask", "allow", "read-only"])
        assert [mode for mode in choice.values if not is_known(agent.name, mode)] == []
    notes.unlink()
    ran.unlink()

    async with agent.open(permission_mode="read-only", session="reading") as rig:
        rig.allow = True
        for change in (write, run):
            model.steps.clear()  # Codex ends its turn at a refusal.
            model.queue(change, "I could not.")
            await rig.run("Write the notes.")
        assert (rig.asked, notes.exists(), ran.exists()) == ([], False, False)

    async with agent.open(permission_mode="allow", session="allowing") as rig:
        rig.gate = anyio.Event()
        model.steps.clear()
        model.queue(run, write, "Done.")
        await rig.send("Write the notes.")
        await rig.until(lambda: rig.held)
        assert not ran.exists()
        rig.gate.set()
        assert (await rig.end()).reason == "completed"
        assert (rig.asked, notes.exists(), ran.exists()) == ([], True, True)
