"""A loopback stand-in for Microsoft's speech service, for the real edge-tts to talk to."""

import io
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree

import av
import edge_tts.communicate
import numpy as np
import pytest
from websockets.asyncio.server import serve

_AUDIO_HEADER = b"X-RequestId:1\r\nContent-Type:audio/mpeg\r\nPath:audio\r\n"


@cache
def tone_mp3():
    """One second of tone between two of silence, in the service's format."""
    tone = np.sin(np.arange(24000) * 0.1) * 12000
    samples = np.concatenate([np.zeros(24000), tone, np.zeros(24000)]).astype("<i2")
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate, frame.pts = 24000, 0
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", 24000, layout="mono", bit_rate=48000)
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()


@dataclass
class EdgeServer:
    script: list[str]
    """For each connection "speak", "refuse", "truncate", "stall" or "garble". The last repeats."""
    connections: int = 0
    requests: list[ElementTree.Element] = field(default_factory=list)

    @property
    def texts(self):
        return ["".join(request.itertext()) for request in self.requests]

    def _greet(self, connection, _request):
        connection.behaviour = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        self.connections += 1
        return connection.respond(403, "Forbidden") if connection.behaviour == "refuse" else None

    async def _answer(self, connection):
        await connection.recv()  # The audio format.
        self.requests.append(ElementTree.fromstring((await connection.recv()).split("\r\n\r\n")[1]))
        await connection.send("Path:turn.start\r\n\r\n{}")
        mp3 = b"not audio" * 100 if connection.behaviour == "garble" else tone_mp3()
        header = len(_AUDIO_HEADER).to_bytes(2, "big") + _AUDIO_HEADER
        await connection.send(header + mp3[: len(mp3) // 2])
        if connection.behaviour == "truncate":
            return
        if connection.behaviour != "stall":
            await connection.send(header + mp3[len(mp3) // 2 :])
            await connection.send("Path:turn.end\r\n\r\n{}")
        await connection.wait_closed()


@asynccontextmanager
async def edge_server(*script):
    """While open, edge-tts in this process talks to the stand-in."""
    state = EdgeServer(list(script) or ["speak"])
    async with serve(state._answer, "127.0.0.1", 0, process_request=state._greet) as server:
        port = server.sockets[0].getsockname()[1]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(edge_tts.communicate, "WSS_URL", f"ws://127.0.0.1:{port}/?Token=secret")
            yield state
