"""The open conversations, and what spans them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

import anyio
from anyio.abc import TaskGroup, TaskStatus

from host_shim.api import Host, Session
from voice_assistant.api.frames import Transport
from voice_assistant.dialogue.understand import Dialogue, Parts
from voice_assistant.log.conversation import Commit, Conversation
from voice_assistant.playback import backlog
from voice_assistant.runtime.connection import Attachment
from voice_assistant.settings import VoiceSettings
from voice_assistant.tasks.agent_pool import Holders
from voice_assistant.util.deadline import deadline

_MAX_IDLE = 8
"""Unused conversations that stay open, so that a user who comes back finds their agent warm."""


@dataclass(frozen=True)
class OpenConversation:
    id: str
    working: bool
    """Whether an agent is at work, as opposed to idle or waiting for an answer."""
    attached: bool


@dataclass
class _Open:
    dialogue: Dialogue
    users: int = 0
    attached: Attachment | None = None
    closed: anyio.Event = field(default_factory=anyio.Event)

    @property
    def unused(self) -> bool:
        dialogue = self.dialogue
        at_work = dialogue.deciding or dialogue.delegation.engaged
        return not self.users and not at_work and dialogue.conversation.caught_up


class Registry:
    def __init__(self, host: Host, settings: VoiceSettings, parts: Parts, tasks: TaskGroup) -> None:
        self._host = host
        self._settings = settings
        self._parts = parts
        self._tasks = tasks
        self._open: dict[str, _Open] = {}
        self._holders: Holders = {}
        self._idle: list[anyio.CancelScope] = []
        self._openings: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()
        self._floors: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def attach(
        self, session_id: str, transport: Transport | None, device: str | None
    ) -> AsyncIterator[Attachment]:
        entry = await self._enter(session_id)
        if transport is not None and entry.attached:
            entry.attached.give_way()
        floor = self._floors.setdefault(device, anyio.Lock()) if device else anyio.Lock()
        attachment = Attachment(entry.dialogue, transport, floor)
        if transport is not None:
            entry.attached = attachment
        try:
            yield attachment
        finally:
            entry.users -= 1
            attachment.close()
            if entry.attached is attachment:
                entry.attached = None
        if attachment.failure:
            raise attachment.failure

    def conversations(self) -> list[OpenConversation]:
        def last_event(entry: _Open) -> list[int]:
            return [event.time for event in entry.dialogue.conversation.session.events[-1:]]

        return [
            OpenConversation(
                entry.dialogue.conversation.session.id,
                entry.dialogue.delegation.busy,
                entry.attached is not None,
            )
            for entry in sorted(self._open.values(), key=last_event, reverse=True)
        ]

    async def hush(self) -> None:
        async def hush(conversation: Conversation, commit: Commit) -> None:
            backlog.hush(conversation, commit)

        for entry in list(self._open.values()):
            # What waits for an absent listener makes no sound, and must stay waiting.
            if entry.attached and not (conversation := entry.dialogue.conversation).closed:
                await conversation.write(partial(hush, conversation))

    async def stop_idle_agents(self) -> int:
        async def stop(dialogue: Dialogue, _: Commit) -> int:
            return await dialogue.delegation.sessions.stop_idle()

        stopped = 0
        for entry in list(self._open.values()):
            if not (conversation := entry.dialogue.conversation).closed:
                stopped += await conversation.write(partial(stop, entry.dialogue))
        return stopped

    async def close(self, session_id: str) -> None:
        if entry := self._open.get(session_id):
            entry.dialogue.conversation.dismissed.set()
            await entry.closed.wait()

    async def _enter(self, session_id: str) -> _Open:
        async with self._openings.setdefault(session_id, anyio.Lock()):
            entry = self._open.get(session_id)
            if entry and entry.dialogue.conversation.dismissed.is_set():
                await entry.closed.wait()
                entry = None
            if entry:
                entry.users += 1
                return entry
            # Shielded, as the conversation counts us among its users from the moment it starts.
            with anyio.CancelScope(shield=True):
                started: _Open = await self._tasks.start(self._keep, session_id)
            return started

    async def _keep(self, session_id: str, *, task_status: TaskStatus[_Open]) -> None:
        session = await self._host.open_session(session_id)
        entry: _Open | None = None
        try:
            async with anyio.create_task_group() as workers:
                entry = self._open[session_id] = self._start(session, workers)
                task_status.started(entry)
                workers.start_soon(self._dismiss_when_idle, entry)
                try:
                    await entry.dialogue.conversation.dismissed.wait()
                finally:
                    entry.dialogue.conversation.closed = True
                    workers.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await self._close(session_id, entry)

    def _start(self, session: Session, workers: TaskGroup) -> _Open:
        conversation = Conversation(self._host, session, self._settings, workers)
        dialogue = Dialogue(conversation, self._parts, self._holders)
        conversation.post(dialogue.recover)
        return _Open(dialogue, users=1)

    async def _dismiss_when_idle(self, entry: _Open) -> None:
        conversation = entry.dialogue.conversation
        while not entry.unused:
            await conversation.until(lambda: entry.unused)
            with deadline(self._host.clock, self._settings.idle_timeout) as lingering:
                self._idle.append(lingering)
                for oldest in self._idle[:-_MAX_IDLE]:
                    oldest.cancel()
                try:
                    await conversation.until(lambda: not entry.unused)
                finally:
                    self._idle.remove(lingering)
        conversation.dismissed.set()

    async def _close(self, session_id: str, entry: _Open | None) -> None:
        try:
            if entry:
                await entry.dialogue.conversation.close(entry.dialogue.wind_up)
                await entry.dialogue.delegation.aclose()
            await self._host.close_session(session_id)
        finally:
            if entry:
                del self._open[session_id]
                entry.closed.set()
