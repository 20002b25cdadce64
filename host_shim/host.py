"""The host: plugins, the sessions it owns and their agents."""

import os
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import anyio
import msgspec
import pluggy
from anyio.abc import TaskGroup

from host_shim.agent import LocalAgent
from host_shim.api import (
    Agent,
    AgentOptions,
    Clock,
    Session,
)
from host_shim.archive import StoreArchive
from host_shim.clock import SystemClock
from host_shim.driver import DriverFactory
from host_shim.drivers import builtin_driver
from host_shim.event_types import EventTypes
from host_shim.logs import failure_fields, get_logger
from host_shim.plugins import load_plugins, plugin_drivers
from host_shim.session import LogSession
from host_shim.session import check_session_id as check_session_id
from host_shim.stores import Store, open_store

_log = get_logger(__name__)


class LocalHost:
    """Opens and closes sessions, and gives each at most one agent. Get one from `open_host`.

    Implements `host_shim.api.Host`. A session that fails to close affects no other.
    """

    def __init__(
        self,
        store: Store,
        plugins: pluggy.PluginManager,
        options: AgentOptions,
        drivers: Mapping[str, DriverFactory],
        clock: Clock,
        tasks: TaskGroup,
    ) -> None:
        self.store = store
        self.plugins = plugins
        self.clock = clock
        self._options = options
        self._drivers = {**plugin_drivers(plugins), **drivers}
        self._tasks = tasks
        self._types = EventTypes(plugins)
        self.archive = StoreArchive(store, self._types, clock)
        self._sessions: dict[str, LogSession] = {}
        self._agents: dict[str, LocalAgent] = {}
        self._unreleased: set[str] = set()
        self._open_close_locks: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    async def open_session(
        self, session_id: str, *, parent: str | None = None, workspace: str | None = None
    ) -> Session:
        check_session_id(session_id)
        with anyio.CancelScope(shield=True):
            async with self._open_close_locks.setdefault(session_id, anyio.Lock()):
                if session_id not in self._sessions or self._sessions[session_id].lost:
                    await self._close(session_id)
                    await self._open(session_id, parent, workspace)
        return self._sessions[session_id]

    async def agent(self, session: Session, options: AgentOptions) -> Agent:
        agent = self._agents.get(session.id)
        if agent and _identity(agent.options) == _identity(options):
            agent.configure(options)
        else:
            name = options.preset.partition(":")[0]
            factory = self._drivers.get(name) or builtin_driver(name)
            await self._stop_agent(session.id)
            agent = LocalAgent(session, options, factory, self.clock, self.archive, self._tasks)
            self._agents[session.id] = agent
        return agent

    async def close_session(self, session_id: str) -> None:
        with anyio.CancelScope(shield=True):
            async with self._open_close_locks.setdefault(session_id, anyio.Lock()):
                await self._close(session_id)

    async def aclose(self) -> None:
        for session_id in list(self._sessions):
            await self.close_session(session_id)
        with anyio.CancelScope(shield=True):
            await self.store.aclose()
        _log.debug("The host stopped.")

    async def _open(self, session_id: str, parent: str | None, workspace: str | None) -> None:
        log = _log.bind(session=session_id)
        if session_id in self._unreleased:
            await self._release(session_id)
        try:
            session = self._sessions[session_id] = await self._load(session_id, parent, workspace)
        except Exception as error:
            log.info("The session could not be opened.", **failure_fields(error))
            raise
        log.info("The session was opened.", parent=parent, events=len(session.events))

    async def _close(self, session_id: str) -> None:
        if session := self._sessions.get(session_id):
            log = _log.bind(session=session_id)
            try:
                await self._stop_agent(session_id)
            except Exception as error:
                log.info("The next open must end the session's turn.", **failure_fields(error))
            session.lost = f"Session {session_id} is closed."
            del self._sessions[session_id]
            await self._release(session_id)
            log.info("The session was closed.")

    async def _release(self, session_id: str) -> None:
        """A claim that stays is given up before the next claim, or when the store closes."""
        try:
            await self.store.release(session_id)
        except Exception as error:
            self._unreleased.add(session_id)
            _log.warning(
                "A session could not be released.", session=session_id, **failure_fields(error)
            )
        else:
            self._unreleased.discard(session_id)

    async def _stop_agent(self, session_id: str) -> None:
        if agent := self._agents.pop(session_id, None):
            await agent.aclose()
            await self._sessions[session_id].end_unfinished_work()

    async def _load(self, session_id: str, parent: str | None, workspace: str | None) -> LogSession:
        inherited = self._sessions[parent].options if parent in self._sessions else self._options
        info = await self.store.claim(
            session_id,
            workspace=workspace or inherited.workspace,
            parent=parent,
            time=round(self.clock.now() * 1000),
        )
        try:
            rows = await self.store.read(session_id)
            self._types.require(session_id, rows)
            events = await anyio.to_thread.run_sync(self._types.decode, session_id, rows)
            options = self._options
            if info.workspace != options.workspace:
                options = msgspec.structs.replace(options, workspace=info.workspace, cwd=None)
            session = LogSession(session_id, options, events, self.store, self._types, self.clock)
            await session.end_unfinished_work()
        except BaseException:
            await self._release(session_id)
            raise
        return session


@asynccontextmanager
async def open_host(
    store: Store | str | os.PathLike[str],
    *,
    plugins: Iterable[object] = (),
    agent: AgentOptions | None = None,
    drivers: Mapping[str, DriverFactory] | None = None,
    clock: Clock | None = None,
    discover: bool = True,
) -> AsyncIterator[LocalHost]:
    """Run a host on a store, a store's URL or the path of a SQLite file.

    `agent` is what new sessions inherit: by default the `commands` agent in the current folder.
    `drivers` adds presets or replaces built-in ones. `discover` loads plugins by entry point.
    """
    options = agent or AgentOptions(".")
    options = msgspec.structs.replace(options, workspace=_absolute(options.workspace))
    manager = load_plugins(plugins, discover=discover)
    if isinstance(store, str | os.PathLike):
        store = open_store(store, manager)
    try:
        async with anyio.create_task_group() as tasks, AsyncExitStack() as stack:
            host = LocalHost(store, manager, options, drivers or {}, clock or SystemClock(), tasks)
            stack.push_async_callback(host.aclose)
            for lifespan in manager.hook.host_lifespan(host=host):
                await stack.enter_async_context(lifespan)
            _log.debug("The host started.", store=type(store).__name__)
            yield host
    except BaseExceptionGroup as group:
        # The caller's own exception should come back as it was raised, not wrapped by our tasks.
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        raise error from error.__cause__


def _identity(options: AgentOptions) -> tuple[str, str, str | None]:
    return options.preset, options.workspace, options.cwd


def _absolute(path: str) -> str:
    return str(Path(path).resolve())
