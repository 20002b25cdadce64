"""The voice plugin in the real host, with a real agent behind it."""

from host_shim import AgentOptions
from tests.harness import Rig
from voice_assistant.testing.clock import until
from voice_assistant.testing.probe import PATIENCE

ENDINGS = ("completed", "failed", "cancelled", "interrupted")


class VoiceRig(Rig):
    """A `Rig` whose waits allow for another process. Begin with `open`."""

    def __init__(self, agent, clock):
        super().__init__(agent.folder, clock)
        self._install = agent

    async def open(self, permission_mode=None, **settings):
        agent = self._install
        options = AgentOptions(str(agent.workspace), agent.name, permission_mode=permission_mode)
        await self.start(options=options, drivers=agent.drivers, **settings)
        await self.attach()

    async def until(self, condition):
        try:
            await until(condition, PATIENCE)
        except TimeoutError:
            raise AssertionError(f"It never held. The user heard {self.speaker.heard}") from None
        await self.settle()

    async def hears(self, words):
        await self.until(lambda: words in " ".join(self.speaker.heard))

    async def asked(self):
        """Wait for a permission question, and until it has been heard."""
        await self.until(lambda: self.state.approval)
        return self.state.approval

    async def ending(self, task):
        await self.until(lambda: self.state.tasks[task].status in ENDINGS)
        return self.state.tasks[task].status

    async def turn_ended(self, task):
        session = await self.host.open_session(self.state.tasks[task].session_id)
        await self.until(lambda: session.events[-1].type == "turn/end")
