"""A transport for a realtime voice provider, which hears, speaks and calls tools by itself.

No speech model loads. Run it in a project that has tests: it plays a provider's side from a list.
"""

import anyio
import msgspec

from host_shim import open_host
from voice_assistant import Sentence, VoicePlugin, tool_schemas


class ProviderTransport:
    """`tell` sends one message to the provider. Pass what the provider sends to `receive`."""

    output = "speech"

    def __init__(self, tell):
        self.voice, self._tell = None, tell

    async def start(self, voice):
        self.voice = voice
        await self._tell({"type": "tools", "tools": tool_schemas()})

    async def send(self, frame):
        if isinstance(frame, Sentence):
            key = [frame.utterance, frame.sentence]
            await self._tell({"type": "speak", "key": key, "text": frame.text})

    async def receive(self, message):
        match message:
            case {"type": "transcript", "id": said, "role": role, "text": text}:
                await self.voice.record_utterance(role, text, utterance_id=said)
            case {"type": "spoken", "key": [utterance, sentence]}:
                await self.voice.played(utterance, sentence)
            case {"type": "call", "id": call, "name": name, "arguments": arguments}:
                answer = await self.voice.call_tool(name, arguments, call_id=call)
                await self._tell(
                    {"type": "answer", "id": call, "answer": msgspec.to_builtins(answer)}
                )


async def main():
    async def provider(message):
        if message["type"] == "speak":
            print("Provider says:", message["text"])
            await transport.receive({"type": "spoken", "key": message["key"]})
        elif message["type"] == "answer":
            print("Provider gets:", message["answer"])

    plugin, transport = VoicePlugin(), ProviderTransport(provider)
    async with open_host("sessions.db", plugins=[plugin]), plugin.attach(transport) as voice:
        await transport.start(voice)
        said = {"type": "transcript", "id": "u1", "role": "user", "text": "Do they pass?"}
        call = {"type": "call", "id": "c1", "name": "realtime_delegation"}
        call["arguments"] = {"input": "Run the tests."}
        # After a reconnect a provider may send a call again. It gets the first answer.
        for message in (said, call, call):
            await transport.receive(message)
        await voice.settled()


if __name__ == "__main__":
    anyio.run(main)
