"""The host: plugins, the sessions it owns and their agents."""

import os
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import chain
from pathlib import Path

import anyio
import msgspec
import pluggy
from anyio.abc import TaskGroup

from host_shim.agent import LocalAgent
from host_shim.api import (
    PLUGIN_GROUP,
    Agent,
    AgentOptions,
    Archive,
    Clock,
    Hooks,
    HostError,
    Session,
    StoreError,
)
from host_shim.clock import SystemClock
from host_shim.driver import DriverFactory
from host_shim.drivers import builtin_driver
from host_shim.session import EventTypes, LogSession
from host_shim.stores import Store
from host_shim.stores.sqlite import SqliteStore

_SESSION_ID = re.compile(r"\w[\w.-]{0,127}")


def check_session_id(session_id: str) -> str:
    if not _SESSION_ID.fullmatch(session_id):
        raise HostError(
            f"{session_id[:140]!r} is not a session id: "
            "use up to 128 letters, digits, dots, dashes and underscores."
        )
    return session_id


def load_plugins(plugins: Iterable[object] = (), *, discover: bool = True) -> pluggy.PluginManager:
    """Register the objects, then an instance of each entry point whose class none of them has."""
    manager = pluggy.PluginManager(PLUGIN_GROUP)
    manager.add_hookspecs(Hooks)
    for plugin in plugins:
        manager.register(plugin)
    if discover:
        found = pluggy.PluginManager(PLUGIN_GROUP)
        found.load_setuptools_entrypoints(PLUGIN_GROUP)
        for name, plugin in found.list_name_plugin():
            if not isinstance(plugin, type):
                manager.register(plugin, name)
            elif not any(isinstance(given, plugin) for given in manager.get_plugins()):
                manager.register(plugin(), name)
    return manager


def event_types(plugins: pluggy.PluginManager) -> EventTypes:
    return EventTypes(chain.from_iterable(plugins.hook.host_event_types()))


class LocalHost:
    """Implements `host_shim.api.Host`. Get one from `open_host`."""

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
        self.archive: Archive | None = None
        self.plugins = plugins
        self.clock = clock
        self._options = options
        self._drivers = drivers
        self._tasks = tasks
        self._types = event_types(plugins)
        self._sessions: dict[str, LogSession] = {}
        self._agents: dict[str, LocalAgent] = {}
        self._changing = anyio.Lock()

    async def open_session(
        self, session_id: str, *, parent: str | None = None, workspace: str | None = None
    ) -> Session:
        check_session_id(session_id)
        with anyio.CancelScope(shield=True):
            async with self._changing:
                if session_id not in self._sessions:
                    self._sessions[session_id] = await self._load(session_id, parent, workspace)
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
            async with self._changing:
                # What cannot be written now is written by the next open.
                with suppress(StoreError):
                    await self._stop_agent(session_id)
                self._sessions.pop(session_id, None)
                await self.store.release(session_id)

    async def aclose(self) -> None:
        for session_id in list(self._sessions):
            await self.close_session(session_id)
        with anyio.CancelScope(shield=True):
            await self.store.aclose()

    async def _stop_agent(self, session_id: str) -> None:
        if agent := self._agents.pop(session_id, None):
            await agent.aclose()
            await self._sessions[session_id].close_loose_ends()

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
            events = await anyio.to_thread.run_sync(self._types.decode, session_id, rows)
            options = self._options
            if info.workspace != options.workspace:
                options = msgspec.structs.replace(options, workspace=info.workspace, cwd=None)
            session = LogSession(session_id, options, events, self.store, self._types, self.clock)
            await session.close_loose_ends()
        except BaseException:
            await self.store.release(session_id)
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
    """Run a host on a store, or on the path of a SQLite file.

    `agent` is what new sessions inherit: by default the `commands` agent in the current folder.
    `drivers` adds presets or replaces built-in ones. `discover` loads plugins by entry point.
    """
    options = agent or AgentOptions(".")
    options = msgspec.structs.replace(options, workspace=_absolute(options.workspace))
    if isinstance(store, str | os.PathLike):
        store = SqliteStore(store)
    manager = load_plugins(plugins, discover=discover)
    try:
        async with anyio.create_task_group() as tasks, AsyncExitStack() as stack:
            host = LocalHost(store, manager, options, drivers or {}, clock or SystemClock(), tasks)
            stack.push_async_callback(host.aclose)
            for lifespan in manager.hook.host_lifespan(host=host):
                await stack.enter_async_context(lifespan)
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
