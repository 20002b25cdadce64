"""OpenTelemetry spans, as a program that has set a tracer provider gets them."""

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


async def test_a_turn_is_a_span_with_its_stages_and_none_of_its_words(rig, monkeypatch):
    provider, spans = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    await rig.attach()
    await rig.speak("Run the marzipan tests.")
    *stages, turn = spans.get_finished_spans()
    assert [stage.name.removeprefix("voice.") for stage in stages] == [
        "recognition",
        "routing",
        "synthesis",
        "playback",
    ]
    assert {stage.parent.span_id for stage in stages} == {turn.context.span_id}
    assert turn.attributes["voice.task"] in rig.state.tasks and "marzipan" not in turn.to_json()
