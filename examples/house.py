"""A house with a light and a thermostat. Each acts only once its announcement has been heard."""

import tempfile
import time

import anyio

from host_shim import open_host
from host_shim.api import ToolRefusedError
from voice_assistant import Sentence, VoicePlugin

_SECONDS_A_WORD = 0.1


class House:
    def __init__(self, voice):
        self._voice, self.light, self.degrees = voice, "off", 18

    async def switch_light(self, state):
        await self._voice.announce(f"Turning the light {state}.")
        self.light = state
        show(f"The light is {state}.")

    async def set_thermostat(self, degrees):
        await self._voice.announce(f"Setting the thermostat to {degrees} degrees.")
        self.degrees = degrees
        show(f"The thermostat is at {degrees}.")

    def read_thermostat(self):
        """It only reads, so it does not wait."""
        show(f"The thermostat reads {self.degrees}.")


class Speaker:
    """Takes as long as a real one would, and tells when a sentence has ended."""

    output = "speech"

    async def send(self, frame):
        if isinstance(frame, Sentence):
            await anyio.sleep(len(frame.text.split()) * _SECONDS_A_WORD)
            show(f"Heard: {frame.text}")
            await self.voice.played(frame.utterance, frame.sentence)


def show(text, began=time.monotonic()):  # noqa: B008
    print(f"{time.monotonic() - began:4.1f} s  {text}")


async def main(store):
    plugin, speaker = VoicePlugin(), Speaker()
    async with open_host(store, plugins=[plugin]), plugin.attach(speaker) as speaker.voice:
        house = House(speaker.voice)
        house.read_thermostat()
        try:
            await house.switch_light("on")
            await house.set_thermostat(21)
        except ToolRefusedError as objection:  # The user said "no" or "stop" in time.
            show(str(objection))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        anyio.run(main, f"{folder}/house.db")
