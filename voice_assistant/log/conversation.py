"""One session's writer and workers. A conversation outlives its transports."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
from anyio.abc import TaskGroup

from host_shim.api import Event, Host, Payload, Session, SessionLostError, StoreError
from voice_assistant.api.frames import Notice
from voice_assistant.errors import VoiceAssistantError
from voice_assistant.events import UtteranceEnd
from voice_assistant.log import telemetry
from voice_assistant.log.state import State
from voice_assistant.log.timings import Stopwatch
from voice_assistant.settings import VoiceSettings
from voice_assistant.text.language import language
from voice_assistant.util.deadline import deadline

if TYPE_CHECKING:
    from voice_assistant.playback.player import Player

_T = TypeVar("_T")
_RETRY_SECONDS = 1.0
_FAREWELL_SECONDS = 2.0
_log = logging.getLogger(__name__)


@dataclass
class Commit:
    """Events that are stored together or not at all, and what may happen only once they are."""

    events: list[Payload] = field(default_factory=list)
    effects: list[Callable[[], Awaitable[object] | None]] = field(default_factory=list)
    cleanups: list[Callable[[], Awaitable[object]]] = field(default_factory=list)
    """Run last, whether or not it was stored."""
    ended: set[str] = field(default_factory=set)
    """The utterances that it ends. The state does not show that yet."""
    handled: set[str] = field(default_factory=set)
    """The messages that it resumes or drops. The first such choice for a message stands."""

    def add(self, *events: Payload) -> None:
        self.events += events
        self.ended.update(e.utterance_id for e in events if isinstance(e, UtteranceEnd))

    def then(self, effect: Callable[[], Awaitable[object] | None]) -> None:
        self.effects.append(effect)


Job = Callable[[Commit], Awaitable[_T]]
"""Reads the state and fills a commit. It changes nothing itself, so it can be run again."""


class Conversation:
    def __init__(
        self, host: Host, session: Session, settings: VoiceSettings, workers: TaskGroup
    ) -> None:
        self.host = host
        self.clock = host.clock
        self.session = session
        self.settings = settings
        self.language = language(settings.language)
        self.state = State.replay(session.events)
        self.player: Player | None = None
        """Speaks to the transport that is attached."""
        self.unrouted: set[object] = set()
        """The user's turns that have begun and have no decision yet. They hold all speech."""
        self.awaited: list[str] = []
        """The messages that an action is waiting on."""
        self.stopwatch = Stopwatch()
        self.dismissed = anyio.Event()
        """Set to have it closed now, whoever is using it."""
        self.closed = False
        self._workers = workers
        self._requests: deque[tuple[Job[Any], asyncio.Future[Any]]] = deque()
        self._duties: deque[Job[None]] = deque()
        self._work_arrived = anyio.Event()
        self._changed = anyio.Event()
        self._failing = False
        self._unsubscribe = session.subscribe(self._committed)
        workers.start_soon(self._write_in_order)

    async def write(self, job: Job[_T]) -> _T:
        """Run the job in its turn. It finishes even if the caller goes away. May raise."""
        self._check_open()
        answer: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        self._requests.append((job, answer))
        self._work_arrived.set()
        return await answer

    def post(self, job: Job[None]) -> None:
        """Queue a job that nobody can be refused: it is retried until the store takes it."""
        self._duties.append(job)
        self._work_arrived.set()

    def spawn(self, work: Callable[..., Coroutine[Any, Any, object]], *args: object) -> None:
        """Run slow work beside the writer. Its failure is reported and harms nothing else."""

        async def guarded() -> None:
            try:
                await work(*args)
            except Exception as error:
                self._report(error)

        if not self.closed:
            self._workers.start_soon(guarded)

    async def finish(self, work: Callable[[], Awaitable[_T]]) -> _T:
        """Wait for slow work that must run to its end even if the caller goes away."""
        self._check_open()
        answer: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        self.spawn(_fulfil, answer, work)
        return await answer

    def notify(self, code: str, message: str) -> None:
        if self.player:
            self.player.outbox.post(Notice(code, message))

    def changed(self) -> None:
        """Wake everything that waits on this conversation."""
        self._changed.set()
        self._changed = anyio.Event()

    async def next_change(self, within: float | None = None) -> None:
        change = self._changed
        if within is None:
            await change.wait()
        else:
            with deadline(self.clock, within):
                await change.wait()
        # One commit may both wake a waiter and cancel it. It must not act on the wake-up.
        await anyio.lowlevel.checkpoint_if_cancelled()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self.next_change()

    @property
    def caught_up(self) -> bool:
        return not self._duties and not self._requests

    async def close(self, last: Job[None]) -> None:
        """Once the workers have stopped: write what is owed, then `last`."""
        self.closed = True
        self._refuse_requests(_closed_error())
        # What cannot be written now is recovered by the next open.
        with suppress(StoreError):
            await self._do_duties()
            await self._run(last)
        self._unsubscribe()
        self.changed()

    def _check_open(self) -> None:
        if self.closed:
            raise _closed_error()

    def _committed(self, event: Event) -> None:
        self.state.apply(event)
        telemetry.observe(self.session.id, event, self.state)
        self.changed()

    async def _write_in_order(self) -> None:
        while True:
            await anyio.lowlevel.checkpoint_if_cancelled()
            arrived = self._work_arrived = anyio.Event()
            try:
                # Duties go first, so that a request is judged on all that has already happened.
                await self._do_duties()
            except StoreError as error:
                if not self._failing:
                    self._report(error)
                self._failing = True
                self._refuse_requests(error)
                with deadline(self.clock, _RETRY_SECONDS):
                    await self._work_arrived.wait()
                continue
            self._failing = False
            if self._requests:
                job, answer = self._requests[0]
                await _fulfil(answer, partial(self._run, job))
                self._requests.popleft()
                self.changed()
            else:
                await arrived.wait()

    async def _do_duties(self) -> None:
        while self._duties:
            try:
                await self._run(self._duties[0])
            except StoreError:
                raise
            except Exception as error:
                self._report(error)
            self._duties.popleft()
            self.changed()

    async def _run(self, job: Job[_T]) -> _T:
        with anyio.CancelScope(shield=True):
            commit = Commit()
            try:
                result = await job(commit)
                await self.session.append(*commit.events)
                await self._perform(commit.effects)
            except SessionLostError as error:
                await self._say_farewell(Notice("store", str(error)))
                self.dismissed.set()
                raise
            finally:
                await self._perform(commit.cleanups)
        return result

    async def _say_farewell(self, notice: Notice) -> None:
        """Closing stops the outbox, so the transport is given a moment to take the notice."""
        if self.player and not self.closed:
            with deadline(self.clock, _FAREWELL_SECONDS):
                await self.player.outbox.post(notice).wait()

    async def _perform(self, effects: Iterable[Callable[[], Awaitable[object] | None]]) -> None:
        for effect in effects:
            try:
                if (pending := effect()) is not None:
                    await pending
            except Exception as error:
                # The events are stored: the job must be neither refused nor run again.
                self._report(error)

    def _refuse_requests(self, error: Exception) -> None:
        while self._requests:
            _, answer = self._requests.popleft()
            if not answer.done():
                answer.set_exception(error)

    def _report(self, error: Exception) -> None:
        if isinstance(error, StoreError | VoiceAssistantError):
            _log.warning("%s", error, extra={"session": self.session.id})
        else:
            _log.error("A worker failed.", exc_info=error, extra={"session": self.session.id})
        self.notify("store" if isinstance(error, StoreError) else "internal", str(error))


def _closed_error() -> VoiceAssistantError:
    return VoiceAssistantError("The conversation is closed.")


async def _fulfil(answer: asyncio.Future[_T], work: Callable[[], Awaitable[_T]]) -> None:
    """Hand the outcome of the work to whoever is still waiting for it."""
    try:
        result = await work()
        if not answer.done():
            answer.set_result(result)
    except Exception as error:
        if not answer.done():
            answer.set_exception(error)
    finally:
        if not answer.done():
            answer.set_exception(_closed_error())
