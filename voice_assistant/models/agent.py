"""The user's own agent as a language model: separate sessions in which no tool may run."""

import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import anyio
from msgspec.structs import replace

from host_shim.api import (
    Agent,
    AgentOptions,
    Event,
    Host,
    HostError,
    InboxClaimed,
    Message,
    Session,
    ToolCall,
    ToolRefusedError,
    TurnEnd,
    TurnUsage,
    Usage,
)
from voice_assistant.errors import BadInputError, ModelError, cause_of
from voice_assistant.util.deadline import deadline

SESSION_PREFIX = "voice-model-"
# A session is reused, as an agent takes seconds to start, until its history gets costly.
_CALLS_PER_SESSION = 20


@dataclass
class _Line:
    """One session, which serves one call at a time."""

    session: Session
    agent: Agent
    calls: int = 0


class _Call:
    """Follows the turn that claims one message. Implements `Supervisor`."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self.id = uuid.uuid4().hex
        self.ended = anyio.Event()
        self.fault: str | None = "it said nothing"
        self.usage: Usage | None = None
        self._emit = emit
        self._turn: int | None = None

    def logged(self, event: Event) -> None:
        match event.data:
            case InboxClaimed(message_id=self.id, turn=turn):
                self._turn = turn
            case TurnUsage(turn=self._turn, usage=usage):
                self.usage = usage
            case TurnEnd(turn=self._turn, reason=reason, cause=cause):
                if reason != "completed":
                    self.fault = cause or f"its turn ended with {reason}"
                self.ended.set()

    def text_streamed(self, delta: str) -> None:
        if self._turn is not None:
            if delta.strip():
                self.fault = None
            self._emit(delta)

    async def before_tool(self, call: ToolCall) -> None:
        raise ToolRefusedError("No tool may be used here. Answer from the message alone.")

    async def permit(self, call: ToolCall) -> bool:
        return False


class AgentModel:
    """Stands in for a model in `ModelRouter` and `ModelRewriter`. The host ends its sessions."""

    def __init__(self, host: Host, options: AgentOptions, seconds: float) -> None:
        self.seconds = seconds
        """The deadline of one call, the agent's start included."""
        self._host = host
        self._options = replace(options, permission_mode="no-tools")
        # By instructions, so that no report is ever in the history of a session that routes.
        self._idle: dict[str, list[_Line]] = defaultdict(list)

    async def complete(
        self, instructions: str, text: str, emit: Callable[[str], None]
    ) -> Usage | None:
        """Hand each piece of the agent's answer to `emit`, or raise `ModelError`."""
        call = _Call(emit)
        try:
            line = await self._take(self._idle[instructions])
            try:
                await self._run(line, call, f"{instructions}\n{text}")
            finally:
                self._idle[instructions].append(line)
            if call.fault:
                raise ModelError(call.fault)
        except (HostError, ModelError) as error:
            cause = cause_of(error).rstrip(".")
            raise ModelError(f"The agent failed as a model: {cause}.") from error
        return call.usage

    async def _take(self, idle: list[_Line]) -> _Line:
        while idle:
            line = idle.pop()
            # One that still runs has not obeyed its last cancel.
            if not line.agent.running and line.calls < _CALLS_PER_SESSION:
                return line
            await self._host.close_session(line.session.id)
        session = await self._host.open_session(SESSION_PREFIX + uuid.uuid4().hex[:12])
        return _Line(session, await self._host.agent(session, self._options))

    async def _run(self, line: _Line, call: _Call, text: str) -> None:
        line.calls += 1
        # Never undone: a cancelled turn that lingers must still be refused its tools.
        line.agent.supervise(call)
        unsubscribe = line.session.subscribe(call.logged)
        try:
            with deadline(self._host.clock, self.seconds) as limit:
                await line.agent.followup(Message(call.id, text))
                await call.ended.wait()
        finally:
            unsubscribe()
            if not call.ended.is_set():
                with anyio.CancelScope(shield=True), suppress(HostError):
                    await line.agent.cancel({"kind": "user"})
        if limit.cancelled_caught:
            call.fault = f"it took more than {self.seconds:g} s"
            line.agent.abandon(call.fault)


def agent_model(host: Host, options: AgentOptions, *, seconds: float = 30.0) -> AgentModel:
    """The agent that `options` describe, for use as the frontend or the rewrite model."""
    if options.preset.partition(":")[0] == "commands":
        raise BadInputError(
            "The commands agent has no language model: name another agent or model."
        )
    return AgentModel(host, options, seconds)
