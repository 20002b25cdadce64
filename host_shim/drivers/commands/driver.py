"""A turn of the commands agent: understand, run in order, and report once."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import msgspec

from host_shim.api import Embedder, Message
from host_shim.driver import Driver, DriverContext
from host_shim.drivers.commands.catalog import Catalog, discover
from host_shim.drivers.commands.matching import Step, answer, plan_request
from host_shim.drivers.commands.outcome import Outcome, code, listed
from host_shim.drivers.commands.running import offer_permission_modes, run_command
from host_shim.turn import Turn

_FULL_AGENT = "For that, attach a full agent with the `--agent` option."
_COMMANDS_NAMED = 8


class _Memory(msgspec.Struct):
    """What one turn leaves for the next, which may come after a restart."""

    waiting: list[Step] = []
    """The steps that are held up by a question about the first of them."""
    ran: list[str] = []


@asynccontextmanager
async def commands_driver(
    context: DriverContext, *, embedder: Embedder | None = None
) -> AsyncIterator[Driver]:
    """Runs what the workspace declares. Without an embedder it matches by words alone."""
    await offer_permission_modes(context)
    yield _CommandsDriver(context, embedder)


class _CommandsDriver:
    """Reads the workspace's commands afresh for each turn, and runs those that were asked for."""

    def __init__(self, context: DriverContext, embedder: Embedder | None) -> None:
        self._context = context
        self._embedder = embedder

    async def run_turn(self, turn: Turn) -> None:
        catalog = await anyio.to_thread.run_sync(discover, Path(self._context.cwd))
        await _Job(self._context, turn, catalog, self._embedder).run()


class _Job:
    """One turn's work: match the messages to commands, run them in order, and report."""

    def __init__(
        self, context: DriverContext, turn: Turn, catalog: Catalog, embedder: Embedder | None
    ) -> None:
        self._context = context
        self._turn = turn
        self._catalog = catalog
        self._embedder = embedder
        records = context.remembered()
        self._memory = msgspec.convert(records[-1], _Memory) if records else _Memory()
        self._queue: list[Step] = []
        self._ran: list[str] = []
        self._outcomes: list[Outcome] = []
        self._notes: dict[str, None] = {}
        self._cannot: list[str] = []
        self._declined = False

    async def run(self) -> None:
        messages = self._turn.messages
        while True:
            for message in messages:
                await self._understand(message)
            if self._queue and self._queue[0].settled:
                await self._run_next()
                messages = await self._turn.claim_steers()
            elif not (messages := await self._turn.claim_steers()):
                break
        await self._remember(self._queue)
        await self._turn.report("question" if self._queue else "result", self._report())

    async def _understand(self, message: Message) -> None:
        request = message.plain or message.text
        if waiting := self._memory.waiting:
            await self._remember([])
            options = [c for c in map(self._catalog.get, waiting[0].options) if c]
            if options and (picked := answer(request, options)) is not None:
                self._declined = not picked
                self._queue += [*(Step((command.name,)) for command in picked), *waiting[1:]]
                return
        plan = await anyio.to_thread.run_sync(
            plan_request, request, self._catalog.commands, self._embedder, abandon_on_cancel=True
        )
        if plan.again and not plan.steps and not plan.cannot:
            plan.steps = [Step((name,)) for name in self._memory.ran]
        kept = [s for s in self._queue if not plan.called_off and {*s.options} - plan.declined]
        done = [] if plan.again else [Step((name,)) for name in self._ran]
        self._queue = [*kept, *(step for step in plan.steps if step not in kept + done)]
        self._declined |= plan.called_off or bool(plan.declined)
        self._cannot += plan.cannot
        if plan.narrowed:
            self._notes["I run commands only as the project declares them, with nothing added."] = (
                None
            )

    async def _run_next(self) -> None:
        name = self._queue.pop(0).options[0]
        command = self._catalog.get(name)
        if command is None:
            outcome = Outcome(f"The project no longer declares {code(name)}.")
        elif command.acts and not all(outcome.succeeded for outcome in self._outcomes):
            outcome = Outcome(f"I did not run {code(name)}, as an earlier step did not succeed.")
        else:
            self._ran.append(name)
            await self._remember([])
            outcome = await run_command(self._context, self._turn, command, announce=True)
        self._outcomes.append(outcome)

    async def _remember(self, waiting: list[Step]) -> None:
        memory = _Memory(list(waiting), list(dict.fromkeys(self._ran)) or self._memory.ran)
        if memory != self._memory:
            await self._context.remember(msgspec.to_builtins(memory))
            self._memory = memory

    def _report(self) -> str:
        said = [text for outcome in self._outcomes for text in (outcome.headline, outcome.facts)]
        if self._outcomes:
            said += self._notes
        if self._outcomes or self._queue:
            said += [f"{self._inability('do the rest')} {_FULL_AGENT}"] if self._cannot else []
        elif self._declined and not self._cannot:
            said.append("All right, I ran nothing.")
        else:
            said += [self._inability("do that") if self._cannot else "", *self._abilities()]
        if self._queue:
            options = list(self._queue[0].options)
            said.append(f"Should I run {listed(options, 'or')}?")
            return " ".join(filter(None, said))
        excerpts = [outcome.excerpt for outcome in self._outcomes if not outcome.succeeded]
        return "\n\n".join(filter(None, [" ".join(filter(None, said)), *excerpts]))

    def _inability(self, otherwise: str) -> str:
        verb = next(filter(None, self._cannot), "")
        return f"I cannot {f'{verb} anything' if verb else otherwise} myself."

    def _abilities(self) -> list[str]:
        commands = sorted(self._catalog.commands, key=lambda command: command.acts)
        declared = [command for command in commands if command.source != "git"]
        wrapped = {command.target for command in declared if command.source == "make"}
        names = [c.name for c in declared if c.source == "make" or c.target not in wrapped]
        runnable = "This folder declares no tests, Makefile targets or package scripts to run."
        if names:
            runnable = f"Here I can run {listed(names, limit=_COMMANDS_NAMED)}."
        git = "I can tell you the git status, branch, diff and last commit."
        return [
            *self._catalog.problems,
            runnable,
            git if len(declared) < len(commands) else "",
            _FULL_AGENT.replace("For that", "For anything else"),
        ]
