"""Delegate a task and print what would be said. Run it in a project that has tests."""

import anyio

from host_shim import open_host
from voice_assistant import Frame, Sentence, VoicePlugin


class Screen:
    output = "text"

    async def send(self, frame: Frame) -> None:
        if isinstance(frame, Sentence):
            print(frame.text)


async def main() -> None:
    plugin = VoicePlugin()
    async with open_host("sessions.db", plugins=[plugin]), plugin.attach(Screen()) as voice:
        print(await voice.realtime_delegation("run the tests"))
        await voice.settled()


anyio.run(main)
