"""What a task changed, from its agent's own tool calls."""

from collections.abc import Iterable
from pathlib import PurePath

from host_shim.api import Edit, Event, HostError, ToolCall, ToolFinished, ToolStarted
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.records import Task

_FILES_NAMED = 6


async def describe(conversation: Conversation, task: Task) -> str:
    """The files and the size of their edits. Empty if the task made no edit that we know of."""
    archive, say = conversation.host.archive, conversation.language.say
    try:
        events = await archive.read(task.session_id) if archive else []
    except HostError:
        return ""
    later = [t for t in conversation.state.tasks.values() if t.session_id == task.session_id]
    following = later[later.index(task) + 1 :]
    end = following[0].started if following else None
    calls = _succeeded(e for e in events if task.started <= e.time and (not end or e.time < end))
    files = _by_file(edit for call in calls for edit in call.edits)
    if not files:
        return ""
    said = [say("changed_files", count=len(files))] if len(files) > 1 else []
    for edit in files[:_FILES_NAMED]:
        sizes = [
            say(f"{name}_one" if count == 1 else name, count=count)
            for name, count in (("lines_added", edit.added), ("lines_removed", edit.removed))
            if count
        ]
        size = say("list_separator").join(sizes) or say("changed")
        said.append(say("changed_file", file=f"`{PurePath(edit.path).name}`", size=size))
    if len(files) > _FILES_NAMED:
        said.append(say("files_more", count=len(files) - _FILES_NAMED))
    if any(call.acts and not call.edits for call in calls):
        said.append(say("changed_by_commands"))
    return "\n".join(said)


def _succeeded(events: Iterable[Event]) -> list[ToolCall]:
    started: dict[str, ToolCall] = {}
    done: list[ToolCall] = []
    for event in events:
        if isinstance(event.data, ToolStarted):
            started[event.data.call.id] = event.data.call
        elif isinstance(event.data, ToolFinished) and not event.data.failed:
            done += filter(None, [started.pop(event.data.call_id, None)])
    return done


def _by_file(edits: Iterable[Edit]) -> list[Edit]:
    """The largest first."""
    files: dict[str, Edit] = {}
    for edit in edits:
        before = files.get(edit.path, Edit(edit.path))
        files[edit.path] = Edit(edit.path, before.added + edit.added, before.removed + edit.removed)
    return sorted(files.values(), key=lambda edit: -(edit.added + edit.removed))
