"""An agent: its inbox drained turn by turn through a driver that can be replaced."""

from collections.abc import Mapping
from contextlib import suppress

import anyio
from anyio.abc import TaskGroup

from host_shim.api import (
    AgentOptions,
    Archive,
    Clock,
    Message,
    Session,
    StoreError,
    Supervisor,
    Tool,
    TurnEnd,
    TurnStart,
    Undo,
)
from host_shim.driver import (
    Driver,
    DriverContext,
    DriverFactory,
    Preparable,
    TurnFailedError,
    describe_failure,
)
from host_shim.inbox import Inbox
from host_shim.logs import failure_fields, get_logger
from host_shim.turn import Turn

_WRITE_RETRY_SECONDS = 1.0


class _DriverTask:
    """Runs one driver in a task of its own, so that the agent can abandon one that hangs."""

    def __init__(self, factory: DriverFactory, context: DriverContext) -> None:
        self._factory = factory
        self._context = context
        self._scope = anyio.CancelScope()
        self._turn: Turn | None = None
        self._submitted = anyio.Semaphore(0)
        self._log = get_logger(__name__, session=context.session.id)
        self.driver: Driver | None = None
        """Set once it has started."""
        self.finished = anyio.Event()
        """Set once the driver has let go of all it held, or has been given up on."""

    @property
    def stopped(self) -> bool:
        return self._scope.cancel_called

    def submit(self, turn: Turn) -> None:
        self._turn = turn
        self._submitted.release()

    def stop(self) -> None:
        self._scope.cancel()

    async def run(self, previous_finished: anyio.Event | None) -> None:
        cause = "The agent stopped."
        try:
            with self._scope:
                if previous_finished:
                    await previous_finished.wait()
                async with self._factory(self._context) as driver:
                    self.driver = driver
                    while True:
                        await self._submitted.acquire()
                        assert self._turn is not None
                        await self._run_turn(driver, self._turn)
        except Exception as error:
            cause = describe_failure(error)
            self._log.info("The driver failed.", **failure_fields(error))
        finally:
            self.stop()
            self.finished.set()
            if self._turn is not None:
                self._turn.finish("error", cause)

    async def _run_turn(self, driver: Driver, turn: Turn) -> None:
        try:
            with turn.scope:
                await anyio.lowlevel.checkpoint()
                await driver.run_turn(turn)
                await turn.end_text()
        except TurnFailedError as failure:
            turn.finish("aborted" if turn.scope.cancel_called else failure.reason, str(failure))
        except Exception as error:
            self.stop()
            turn.finish("aborted" if turn.scope.cancel_called else "error", describe_failure(error))
            raise
        else:
            turn.finish("aborted" if turn.scope.cancel_called else "completed")


class LocalAgent:
    """Takes messages from the inbox, opens a turn for them, and logs how that turn ended.

    Implements `host_shim.api.Agent`. A driver that fails or hangs is replaced for the next turn.
    """

    def __init__(
        self,
        session: Session,
        options: AgentOptions,
        factory: DriverFactory,
        clock: Clock,
        archive: Archive | None,
        tasks: TaskGroup,
    ) -> None:
        self.options = options
        self._session = session
        self._factory = factory
        self._clock = clock
        self._tasks = tasks
        self._tools: dict[str, Tool] = {}
        self._context = DriverContext(session, options, clock, self._tools, archive)
        self._inbox = Inbox(session)
        self._supervisor: Supervisor | None = None
        self._driver_task: _DriverTask | None = None
        self._turn: Turn | None = None
        self._scope = anyio.CancelScope()
        self._stopped = anyio.Event()
        self._log = get_logger(__name__, session=session.id)
        tasks.start_soon(self._run)

    @property
    def running(self) -> bool:
        return self._turn is not None and bool(self._turn.messages)

    @property
    def quiet_since(self) -> float | None:
        return self._turn.quiet_since if self._turn else None

    async def followup(self, message: Message) -> None:
        await self._inbox.add(message, steering=False)

    async def steer(self, message: Message) -> None:
        await self._inbox.add(message, steering=True)

    async def cancel(self, cause: Mapping[str, str]) -> None:
        if turn := self._turn:
            turn.scope.cancel()
            if self._driver_task and self._driver_task.driver is None:
                self._driver_task.stop()
                turn.finish("aborted")
        elif self._driver_task:
            # An idle driver may still have background jobs. Its next turn starts a new one.
            self._driver_task.stop()
        await self._inbox.discard()

    def configure(self, options: AgentOptions) -> None:
        """Use these options from the next turn."""
        self.options = options

    def prepare(self) -> None:
        if self._turn is None and isinstance(driver := self._driver().driver, Preparable):
            driver.prepare()

    def abandon(self, cause: str) -> None:
        self._log.info("The driver was abandoned.")
        if self._driver_task:
            self._driver_task.stop()
            self._driver_task.finished.set()
        if turn := self._turn:
            turn.finish("aborted" if turn.scope.cancel_called else "error", cause)

    def install(self, tool: Tool) -> Undo:
        self._tools[tool.name] = tool

        def remove() -> None:
            if self._tools.get(tool.name) is tool:
                del self._tools[tool.name]

        return remove

    def supervise(self, supervisor: Supervisor) -> Undo:
        self._supervisor = supervisor

        def remove() -> None:
            if self._supervisor is supervisor:
                self._supervisor = None

        return remove

    async def aclose(self) -> None:
        """Stop, and leave a running turn open in the log for the session to close."""
        self._scope.cancel()
        if self._turn:
            self._turn.finish("interrupted")
        if self._driver_task:
            self._driver_task.stop()
        await self._stopped.wait()

    async def _run(self) -> None:
        starts = (e.data for e in reversed(self._session.events) if isinstance(e.data, TurnStart))
        number = next((start.turn + 1 for start in starts), 0)
        try:
            with self._scope:
                while True:
                    await self._inbox.wait_until_filled()
                    if await self._take_turn(number):
                        number += 1
        finally:
            self._stopped.set()

    async def _take_turn(self, number: int) -> bool:
        # The turn exists before its first write, so that a cancel during that write reaches it.
        turn = self._turn = Turn(number, self._context, self._inbox, lambda: self._supervisor)
        try:
            turn.messages = await self._inbox.open_turn(number)
        except StoreError:
            self._turn = None
            await self._clock.sleep(_WRITE_RETRY_SECONDS)
        if turn.messages:
            self._log.debug("A turn started.", turn=number)
            await anyio.lowlevel.checkpoint_if_cancelled()
            if turn.over:
                turn.finish("aborted")
            else:
                self._driver().submit(turn)
            await self._log_end(await turn.outcome())
        self._turn = None
        return bool(turn.messages)

    def _driver(self) -> _DriverTask:
        if self._context.options != self.options:
            self._context.options = self.options
            if self._driver_task:
                self._driver_task.stop()
        if self._driver_task is None or self._driver_task.stopped:
            previous_finished = self._driver_task.finished if self._driver_task else None
            self._driver_task = _DriverTask(self._factory, self._context)
            self._tasks.start_soon(self._driver_task.run, previous_finished)
        return self._driver_task

    async def _log_end(self, end: TurnEnd) -> None:
        """A turn's end must reach the log, however long the disk stays full."""
        self._log.info("A turn ended.", turn=end.turn, reason=end.reason)
        while True:
            with suppress(StoreError):
                return await self._session.append(end)
            await self._clock.sleep(_WRITE_RETRY_SECONDS)
