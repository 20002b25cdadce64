"""The messages that a task agent receives."""

from html import escape

from host_shim.api import Message
from voice_assistant.log.records import Speech
from voice_assistant.util.ids import new_id


def delegation(task_id: str, text: str, transcript: str | None, cut: Speech | None) -> Message:
    body = _element("input", text) + _context(transcript, cut)
    return _message("realtime_delegation", task_id, body, text)


def update(task_id: str, text: str, transcript: str | None, cut: Speech | None) -> Message:
    body = _element("message", text) + _context(transcript, cut)
    return _message("realtime_delegation_update", task_id, body, text)


def human(text: str, cut: Speech | None) -> Message:
    """The user's words as they are, for the session's own agent."""
    return Message(new_id("msg"), f"[{_cut_note(cut)}]\n\n{text}" if cut else text, text)


def following() -> Message:
    """Opens a turn for what the agent began by itself. The agent does not get it."""
    return Message(new_id("msg"), "(Nothing. A background job woke the agent.)", follows=True)


def _message(tag: str, task_id: str, body: str, plain: str) -> Message:
    text = f"<{tag}>\n{_element('delegation_id', task_id)}{body}</{tag}>"
    return Message(new_id("msg"), text, plain)


def _context(transcript: str | None, cut: Speech | None) -> str:
    said = _element("transcript_delta", transcript) if transcript else ""
    return said + (_element("interruption", _cut_note(cut)) if cut else "")


def _cut_note(cut: Speech) -> str:
    heard = " ".join(cut.sentences[: cut.heard])
    if not heard:
        return "The user cut off your message before hearing any of it."
    return f"The user cut off your message and heard only this: {heard}"


def _element(name: str, text: str) -> str:
    return f"  <{name}>{escape(text, quote=False)}</{name}>\n"
