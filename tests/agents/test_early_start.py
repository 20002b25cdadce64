"""Each real agent starts at the user's first sound, and is sent nothing until they have asked."""

import logging

from host_shim.api import AgentOffer
from tests.agents.script import report


async def test_the_process_that_a_cough_started_serves_the_request(agent, model, voice, caplog):
    caplog.set_level(logging.INFO, "host_shim")
    await voice.open()
    await voice.speak("")
    [spare] = await voice.host.archive.children("talk")
    session = await voice.host.open_session(spare.id)
    await voice.until(lambda: any(isinstance(e.data, AgentOffer) for e in session.events))
    assert (model.requests, model.side_requests, voice.speaker.heard) == ([], [], [])

    model.queue(report("result", "All is well."), "Done.")
    await voice.speak("Run the tests.")
    await voice.hears("All is well.")
    assert caplog.text.count("The agent's process started.") == 1
