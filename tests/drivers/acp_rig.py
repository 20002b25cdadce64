"""One agent in a real host, with a reporting tool and a supervisor that the test controls."""

import os
from contextlib import asynccontextmanager

import anyio

from host_shim.api import (
    AgentOptions,
    AssistantMessage,
    InboxClaimed,
    Message,
    Tool,
    ToolFinished,
    ToolRefusedError,
    ToolStarted,
    TurnEnd,
)
from host_shim.host import open_host
from tests.clock import until

GUIDANCE = "Report through tell_user, {{always}}."
PATIENCE = 60


class Rig:
    """Also the agent's supervisor."""

    def __init__(self, session, agent):
        self.session = session
        self.agent = agent
        self.reports = []
        self.streamed = ""
        self.held = []
        self.asked = []
        self.allow = False
        self.refusal = None
        self.gate = anyio.Event()
        self.gate.set()
        self.answer = anyio.Event()
        self.answer.set()
        self.withdrawn = []
        self._awaited = len(self.ends)
        agent.supervise(self)
        self.remove_tool = self.install_reporting_tool()

    def install_reporting_tool(self, name="tell_user"):
        async def run(arguments):
            self.reports.append((arguments["type"], arguments["detail"]))
            return "delivered"

        text = {"type": "string"}
        schema = {"type": "object", "properties": {"type": text, "detail": text}}
        tool = Tool(name, "Tell the user.", schema, run, GUIDANCE, acts=False, reports=True)
        return self.agent.install(tool)

    def text_streamed(self, delta):
        self.streamed += delta

    async def before_tool(self, call):
        self.held.append(call)
        if call.acts:
            await self.gate.wait()
            if self.refusal:
                raise ToolRefusedError(self.refusal)

    async def permit(self, call):
        self.asked.append(call)
        try:
            await self.answer.wait()
        except anyio.get_cancelled_exc_class():
            self.withdrawn.append(call)
            raise
        return self.allow

    def logged(self, kind):
        return [event.data for event in self.session.events if isinstance(event.data, kind)]

    @property
    def ends(self):
        return self.logged(TurnEnd)

    @property
    def said(self):
        return [message.text for message in self.logged(AssistantMessage)]

    @property
    def calls(self):
        return [started.call for started in self.logged(ToolStarted)]

    @property
    def results(self):
        return self.logged(ToolFinished)

    def turn_of(self, message):
        """Every turn that claimed the message."""
        return [c.turn for c in self.logged(InboxClaimed) if c.message_id == message.id]

    def _message(self, text):
        return Message(f"message-{len(self.session.events)}", text)

    async def send(self, text):
        await self.agent.followup(message := self._message(text))
        return message

    async def steer(self, text):
        await self.agent.steer(message := self._message(text))
        return message

    async def cancel(self):
        await self.agent.cancel({"kind": "user"})

    async def until(self, condition):
        """Fail at once, and with its cause, if the turn ends first."""
        await until(lambda: condition() or len(self.ends) > self._awaited, PATIENCE)
        assert condition(), self.ends[-1]

    async def end(self):
        """The next turn's end that the test has not yet seen."""
        await until(lambda: len(self.ends) > self._awaited, PATIENCE)
        self._awaited += 1
        return self.ends[self._awaited - 1]

    async def run(self, text):
        await self.send(text)
        return await self.end()

    async def complete(self, text):
        end = await self.run(text)
        assert end.reason == "completed", end


@asynccontextmanager
async def open_rig(folder, preset, *, drivers=None, session="task", **options):
    workspace = folder / "workspace"
    workspace.mkdir(exist_ok=True)
    agent = AgentOptions(str(workspace), preset, **options)
    async with open_host(folder / "log.db", agent=agent, drivers=drivers, discover=False) as host:
        opened = await host.open_session(session)
        rig = Rig(opened, await host.agent(opened, opened.options))
        rig.host, rig.workspace = host, workspace
        yield rig


def is_running(pid):
    """A killed orphan can stay a zombie where nothing reaps it, as in a container."""
    with os.popen(f"ps -o stat= -p {int(pid)}") as listing:
        state = listing.read().strip()
    return bool(state) and not state.startswith("Z")


def dsh_environment(folder, model):
    """The real harness, with a home of its own and no way out but the scripted model."""
    home = folder / "dsh"
    home.mkdir(exist_ok=True)
    off = ("session-log-deepseek", "plugin-package-inventory-deepseek", "tool-web")
    (home / "cordis.patch.yml").write_text("".join(f"- {{id: {x}, disabled: true}}\n" for x in off))
    return {
        "HOME": str(home),
        "DSH_HOME": str(home),
        "DEEPSEEK_API_KEY": "scripted",
        "DEEPSEEK_BASE_URL": model.url,
    }
