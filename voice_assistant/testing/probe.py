"""Works one agent, and takes notes of all that it does."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import anyio

from host_shim import api
from voice_assistant.testing.clock import until

GUIDANCE = "Report through tell_user, {{always}}."
PATIENCE = 60

_T = TypeVar("_T")


class AgentProbe:
    """Also the agent's supervisor, and the far end of its reporting tool."""

    def __init__(self, session: api.Session, agent: api.Agent) -> None:
        self.session = session
        self.agent = agent
        self.reports: list[tuple[str, str]] = []
        self.streamed = ""
        self.held: list[api.ToolCall] = []
        self.asked: list[api.ToolCall] = []
        self.withdrawn: list[api.ToolCall] = []
        self.allow = False
        self.refusal: str | None = None
        self.gate, self.answer = anyio.Event(), anyio.Event()
        self.gate.set()
        self.answer.set()
        self._awaited = len(self.ends)
        agent.supervise(self)
        self.remove_tool = self.install_reporting_tool()

    def install_reporting_tool(self, name: str = "tell_user") -> api.Undo:
        async def run(arguments: Mapping[str, Any]) -> str:
            self.reports.append((arguments["type"], arguments["detail"]))
            return "delivered"

        text = {"type": "string"}
        schema = {"type": "object", "properties": {"type": text, "detail": text}}
        tool = api.Tool(name, "Tell the user.", schema, run, GUIDANCE, acts=False, reports=True)
        return self.agent.install(tool)

    def text_streamed(self, delta: str) -> None:
        self.streamed += delta

    async def before_tool(self, call: api.ToolCall) -> None:
        self.held.append(call)
        if call.acts:
            await self.gate.wait()
            if self.refusal:
                raise api.ToolRefusedError(self.refusal)

    async def permit(self, call: api.ToolCall) -> bool:
        self.asked.append(call)
        try:
            await self.answer.wait()
        except anyio.get_cancelled_exc_class():
            self.withdrawn.append(call)
            raise
        return self.allow

    def logged(self, kind: type[_T]) -> list[_T]:
        return [event.data for event in self.session.events if isinstance(event.data, kind)]

    @property
    def ends(self) -> list[api.TurnEnd]:
        return self.logged(api.TurnEnd)

    @property
    def said(self) -> list[str]:
        return [message.text for message in self.logged(api.AssistantMessage)]

    @property
    def calls(self) -> list[api.ToolCall]:
        return [started.call for started in self.logged(api.ToolStarted)]

    @property
    def results(self) -> list[api.ToolFinished]:
        return self.logged(api.ToolFinished)

    def turn_of(self, message: api.Message) -> list[int]:
        """Every turn that claimed the message."""
        return [c.turn for c in self.logged(api.InboxClaimed) if c.message_id == message.id]

    async def send(self, text: str, *files: api.File) -> api.Message:
        await self.agent.followup(message := self._message(text, files))
        return message

    async def steer(self, text: str, *files: api.File) -> api.Message:
        await self.agent.steer(message := self._message(text, files))
        return message

    async def cancel(self) -> None:
        await self.agent.cancel({"kind": "user"})

    async def until(self, condition: Callable[[], object]) -> None:
        """Fail at once, and with its cause, if the turn ends first."""
        await until(lambda: condition() or len(self.ends) > self._awaited, PATIENCE)
        assert condition(), self.ends[-1]

    async def end(self) -> api.TurnEnd:
        """The next turn's end that the test has not yet seen."""
        await until(lambda: len(self.ends) > self._awaited, PATIENCE)
        self._awaited += 1
        return self.ends[self._awaited - 1]

    async def run(self, text: str, *files: api.File) -> api.TurnEnd:
        await self.send(text, *files)
        return await self.end()

    async def complete(self, text: str, *files: api.File) -> None:
        end = await self.run(text, *files)
        assert end.reason == "completed", end

    def _message(self, text: str, files: tuple[api.File, ...]) -> api.Message:
        return api.Message(f"message-{len(self.session.events)}", text, files=files)
