"""An agent's text that is too long or broken still reaches the user."""

import pytest

from voice_assistant.util import limits

LIMIT = 400


@pytest.mark.parametrize("how", ["last message", "failure", "question after a result"])
async def test_no_report_is_over_the_limit(rig, monkeypatch, how):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", LIMIT)
    await rig.attach(output="text")
    await rig.delegate()
    long = f"It began. {'It went on ✓✓. ' * 60}Shall I go on?"
    if how == "failure":
        await rig.agent.fail(long)
    elif how == "last message":
        await rig.agent.finish(text=long)
    else:
        await rig.agent.finish(long.encode()[:LIMIT].decode(errors="ignore"), text="Shall I go on?")
    last = (await rig.log("voice/task-observation"))[-1]
    text = last.get("detail") or last["cause"]
    assert len(text.encode()) <= LIMIT
    assert text.startswith("It began.")
    assert "its middle is left out" in text
    assert text.endswith("Shall I go on?")


async def test_half_a_character_in_a_report_fails_nothing(rig):
    await rig.attach(output="text")
    await rig.delegate()
    await rig.agent.finish("Cut \ud83c short.")
    last = (await rig.log("voice/task-observation"))[-1]
    assert (last["status"], last["detail"]) == ("completed", "Cut � short.")
