"""Committed events as log records and OpenTelemetry spans. Neither holds anyone's words."""

from host_shim.api import Event
from voice_assistant import events as ev
from voice_assistant.log.state import State
from voice_assistant.log.timings import STAGES
from voice_assistant.util.logs import get_logger

_log = get_logger(__name__)


def observe(session_id: str, event: Event, state: State) -> None:
    fields: dict[str, object]
    match event.data:
        case ev.Routed(action=action, source=source, task_id=task):
            fields = {"task": task, "action": action, "source": source}
        case ev.TaskDelegated(task_id=task, task_session_id=task_session):
            fields = {"task": task, "task_session": task_session}
        case ev.TaskObservation(task_id=task, status=status, type=report):
            fields = {"task": task, "status": status, "report": report}
        case ev.ApprovalDecided(approval_id=approval, outcome=outcome):
            fields = {"approval": approval, "outcome": outcome}
        case ev.TurnTimed() as turn:
            _trace(session_id, turn, state.decisions.get(turn.utterance_id))
            return
        case _:
            return
    _log.info(event.type, session=session_id, seq=event.seq, **fields)


def _trace(session_id: str, turn: ev.TurnTimed, routed: ev.Routed | None) -> None:
    """Does nothing unless the program has set a tracer provider."""
    from opentelemetry import context, trace

    tracer = trace.get_tracer("voice_assistant")
    about = {"session.id": session_id, "voice.utterance": turn.utterance_id}
    if routed:
        about |= {"voice.action": routed.action, "voice.source": routed.source}
        about |= {"voice.task": routed.task_id} if routed.task_id else {}
    whole = tracer.start_span(
        "voice.turn", context.Context(), attributes=about, start_time=turn.speech_end * 10**6
    )
    inside = trace.set_span_in_context(whole)
    for name, marks in STAGES.items():
        start, end = (getattr(turn, mark) for mark in marks)
        if name != "total" and start and end:
            tracer.start_span(f"voice.{name}", inside, start_time=start * 10**6).end(end * 10**6)
    whole.end((turn.audio_played or turn.audio_sent or turn.decision) * 10**6)
