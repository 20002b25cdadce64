"""Heard before it acts, with a player that takes as long as its audio over a slow link."""

import asyncio
import time

import pytest

from tests.model_server import Call, ModelServer, Reply
from tests.server.rig import echo_of, scripted, start
from voice_assistant.testing.clock import until

DELAY = 0.15
LINES = {"light": "Light on.", "heat": "Heat up."}


async def play(client, ended):
    """Note in `ended` when each sentence's last sample left. The server learns it later."""
    loop, played = asyncio.get_running_loop(), 0
    while True:
        await until(lambda: len(client.all("sentence_end")) > played)  # noqa: B023
        sentence = client.all("sentence")[played]
        await asyncio.sleep(len(client.audio(sentence)) / 48_000)
        ended[sentence["text"]] = time.time()
        loop.call_later(DELAY, asyncio.ensure_future, client.played(sentence))
        played += 1


def announced(mode, line, call):
    if mode == "speech-shell":
        return Reply(line, calls=[call])
    return Reply(calls=[Call("send_voice_message", {"type": "progress", "detail": line}), call])


@pytest.mark.parametrize("mode", ["frontend-agent", "speech-shell"])
async def test_each_action_starts_after_its_line_and_a_lookup_at_once(tmp_path, program, mode):
    program("make")
    with ModelServer() as model:
        model.queue(
            announced(mode, "Looking.", Call("read_file", {"path": "bills.py"})),
            *(announced(mode, LINES[n], Call("run_command", {"name": f"make {n}"})) for n in LINES),
            "Done.",
        )
        agent = {"agent": "model", "task_model": "openai:any", "permission_mode": "allow"}
        async with start(tmp_path, warm=True, mode=mode, **agent, **scripted(model)) as service:
            with (service.workspace / "Makefile").open("a") as makefile:
                makefile.write("\n.PHONY: light heat\nlight heat:\n\ttouch $@.done\n")
            client, ended = await service.connect(plays=False), {}
            await client.type("Run make light and make heat.")
            await until(lambda: len(model.requests) > 1)
            assert "def " in model.requests[1].last_text and not client.events("sentence-heard")

            player = asyncio.create_task(play(client, ended))
            await client.event("task-observation", status="completed")
            player.cancel()
    light, heat = ((service.workspace / f"{name}.done").stat().st_mtime for name in LINES)
    assert ended["Light on."] < light < ended["Heat up."] < heat
    assert [gated["outcome"] for gated in client.events("action-gated")] == ["heard", "heard"]


async def asked(service, request):
    """The question is playing."""
    client = await service.connect()
    await client.type(request)
    await client.event("approval-requested")
    prompt = (await client.event("utterance-start", kind="prompt"))["utteranceId"]
    await client.event("utterance-end", utteranceId=prompt)
    return client


async def say(client, *sounds):
    """Return once the words have been decided on, or thrown away."""
    turns = len(client.all("transcript", final=True))
    await client.microphone(*sounds, 2.6)
    await until(lambda: len(client.all("transcript", final=True)) > turns)
    words = [final for final in client.all("transcript", final=True) if final["text"]]
    await until(lambda: len(client.events("routed")) > len(words))


@pytest.mark.parametrize("late", [False, True], ids=["while it plays", "after it ended"])
async def test_the_echo_of_its_own_yes_never_approves(service, late):
    client = await asked(service, "Run make release.")
    client.plays = False
    await service.announce(client.session, "Yes.")
    own = await client.frame("sentence", text="Yes.")
    await client.frame("sentence_end", utterance=own["utterance"])
    if late:
        await client.played(own)
        await client.event("utterance-end", utteranceId=own["utterance"])
    await say(client, DELAY, echo_of(client.audio(own), -6))
    assert not client.events("approval-decided") and not (service.workspace / "dist").exists()


async def test_only_a_plain_spoken_yes_approves(service):
    client = await asked(service, "Run make release.")
    question = client.all("sentence")[-1]
    await say(client, echo_of(client.audio(question)))
    await say(client, "What happens if I say yes?")
    await say(client, "Yes, wait, no.")
    assert not client.events("approval-decided", outcome="allowed")
    assert not (service.workspace / "dist").exists()
    await client.type("Cancel the task.")

    client = await asked(service, "Run make release.")
    await say(client, "Yes.")
    assert (await client.event("approval-decided"))["outcome"] == "allowed"
    await client.event("task-observation", status="completed")
    assert (service.workspace / "dist").exists()
