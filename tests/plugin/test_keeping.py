"""Idle agents, files, options, forks, timings and speaking for other programs."""

import logging
import wave
from io import BytesIO

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from host_shim.api import AgentOffer, Choice
from voice_assistant import BadInputError
from voice_assistant.app.server.forking import fork_conversation
from voice_assistant.log.timings import summarize


async def test_only_an_idle_agent_is_stopped_and_a_message_revives_it(rig, clock):
    await rig.attach()
    await rig.type("Run the tests.")
    assert await rig.plugin.stop_idle_agents() == 0
    await rig.agent.report("question", "Which ones?")
    await rig.agent.finish()
    await clock.advance(3600)
    assert await rig.plugin.stop_idle_agents() == 0
    await rig.type("All of them.")
    await rig.agent.finish("They pass.")
    assert (await rig.plugin.stop_idle_agents(), len(rig.puppets)) == (1, 1)

    await rig.type("Run the linter.")
    await rig.agent.finish("Clean.")
    await clock.advance(601)
    await rig.type("Run the build.")
    assert len(rig.puppets) == 3
    assert "They pass." in rig.agent.context.earlier_talk()
    assert "Run the build." not in rig.agent.context.earlier_talk()


async def test_a_held_file_outlives_a_restart_and_goes_once_with_the_next_instruction(rig):
    await rig.attach()
    await rig.voice.hold_file("trace.txt", "text/plain", "\ufeff</attachment> é".encode())
    picture = await rig.voice.hold_file("plan.png", "image/png", b"png")
    await rig.voice.drop_file((await rig.voice.hold_file("no.png", "image/png", b"no")).digest)
    await rig.restart(crash=True)
    await rig.attach()
    await rig.speak("Status.")
    await rig.speak("Fix this error.")
    text, others = await rig.agent.context.unpack(rig.received[0])
    assert text.endswith('<attachment name="trace.txt">\n&lt;/attachment&gt; é\n</attachment>')
    assert others == [(picture, b"png")]
    await rig.speak("Also run the tests.")
    assert [message.files for message in await rig.agent.claim()] == [()]


@pytest.mark.parametrize(
    ("kind", "size", "cause"),
    [
        ("image/png", 0, "empty"),
        ("image/png", 2**20 * 20 + 1, "20 MiB"),
        ("text/x", 2**20 + 1, "1 MiB"),
    ],
)
async def test_a_file_past_its_limit_is_refused(rig, kind, size, cause):
    await rig.attach()
    with pytest.raises(BadInputError, match=cause):
        await rig.voice.hold_file("x", kind, bytes(size))
    assert await rig.store.files("talk") == {}


@pytest.mark.parametrize("keep", [False, True])
async def test_audio_is_kept_only_on_request(rig, keep):
    await rig.start(keep_audio=keep)
    await rig.attach()
    rig.voice.speech_started()
    await rig.voice.speech_ended("Status.", hands_free=False, audio=bytes(3200))
    await rig.settle()
    kept = (await rig.store.files("talk")).values()
    assert [wave.open(BytesIO(data)).getnframes() for data in kept] == [1600] * keep  # noqa: SIM115


async def test_an_offered_option_holds_from_the_next_turn_and_commands_go_bare(rig):
    await rig.attach()
    await rig.type("Run the tests.")
    models = Choice("model", "small", {"small": "Small", "large": "Large"})
    await rig.agent.context.offer(AgentOffer((models,), {"review": "Review the changes"}))
    with pytest.raises(BadInputError, match="offers no model 'huge'"):
        await rig.voice.choose("model", "huge")
    await rig.voice.choose("model", "large")
    assert rig.agent.context.options.model is None
    await rig.agent.finish("Passed.")
    await rig.restart()
    await rig.attach()
    assert (await rig.voice.offer()).choices[0].current == "large"
    await rig.type("/review main")
    assert (rig.agent.context.options.model, rig.received[-1].text) == ("large", "/review main")


async def test_a_fork_has_the_past_up_to_its_message_and_a_future_of_its_own(rig, clock):
    await rig.attach()
    await rig.type("Create the otter branch.")
    await rig.agent.finish("Created.")
    through, original = len(await rig.log()) - 1, rig.agent.context.session.id
    await clock.advance(1)
    await rig.type("Delete the otter branch.")
    before = await rig.log(session=original)

    speaker = await rig.attach(await fork_conversation(rig.host, "talk", through))
    assert speaker.heard == []
    await rig.type("Show the branches.")
    talk = rig.agent.context.earlier_talk()
    assert "Create the otter" in talk
    assert "Delete" not in talk
    assert await rig.log(session=original) == before


async def test_say_waits_for_the_floor_and_tells_how_it_ended(rig):
    speaker = await rig.attach(manual=True)
    async with rig.plugin.watch("talk") as program:
        first = await rig.begin(program.say("The build is green."))
        second = await rig.begin(program.say("One. Two."))
        await speaker.play(2)
        await rig.plugin.hush()
        assert (await first, await second) == ("completed", "interrupted")
        await rig.detach()
        assert await program.say("For later.") == "queued"
        await rig.plugin.hush()
    assert (await rig.attach()).heard == ["For later."]


async def test_a_turn_is_timed_traced_and_logged_without_its_words(rig, clock, caplog, monkeypatch):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)
    caplog.set_level(logging.DEBUG, "voice_assistant")
    speaker = await rig.attach(manual=True)
    rig.voice.speech_started()
    await rig.voice.speech_ended("Rename the otter.", hands_free=False, silence=0.3)
    await clock.advance(1.05)
    await speaker.play()

    stages = summarize(await rig.host.archive.read("talk")).stages
    expected = {"recognition": 300, "routing": 0, "synthesis": 0, "playback": 50, "total": 300}
    assert {name: stage.p50 for name, stage in stages.items()} == expected
    *parts, turn = spans.get_finished_spans()
    assert (turn.name, turn.end_time - turn.start_time) == ("voice.turn", 350 * 10**6)
    assert [part.parent.span_id for part in parts] == [turn.context.span_id] * 4
    task = rig.state.last_task.id
    assert {(record.session, record.task) for record in caplog.records} == {("talk", task)}
    assert "otter" not in repr([vars(record) for record in caplog.records]) + turn.to_json()
