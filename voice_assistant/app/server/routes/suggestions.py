"""`/api/suggestions` and `/api/sample.wav`: ways to begin an empty conversation."""

import io
from pathlib import Path

import anyio.to_thread
import av
import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from host_shim.drivers.commands.catalog import discover
from voice_assistant import listening, speaking
from voice_assistant.app.assembly.runtime import Runtime
from voice_assistant.app.server.responses import json_response

_SAMPLE = "Run the tests."
_MOST = 4
_GIT_QUESTIONS = {"status": "Show the git status.", "log": "Show the latest commits."}
_FOR_A_FULL_AGENT = ("Summarize this project.", "Find the TODO comments.")


def routes(runtime: Runtime) -> list[BaseRoute]:
    async def suggestions(_: Request) -> Response:
        settings = runtime.settings
        requests = await anyio.to_thread.run_sync(_requests, settings.workspace, settings.agent)
        return json_response({"requests": requests})

    async def sample(_: Request) -> Response:
        audio = await runtime.voice.synthesize(_SAMPLE)
        return Response(await anyio.to_thread.run_sync(_wav, audio.pcm), media_type="audio/wav")

    return [Route("/api/suggestions", suggestions), Route("/api/sample.wav", sample)]


def _requests(workspace: Path, agent: str) -> list[str]:
    """Only what changes nothing, as a newcomer clicks these to see what happens."""
    harmless = [command for command in discover(workspace).commands if not command.acts]
    requests = [_SAMPLE] if any(command.runs_tests for command in harmless) else []
    if agent != "commands":
        requests += _FOR_A_FULL_AGENT
    for command in harmless:
        if command.source != "git" and not command.runs_tests:
            requests.append(f"Run {command.name}.")
        elif command.source == "git" and command.target in _GIT_QUESTIONS:
            requests.append(_GIT_QUESTIONS[command.target])
    return requests[:_MOST]


def _wav(pcm: bytes) -> bytes:
    frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], "s16", "mono")
    frame.sample_rate, frame.pts = speaking.SAMPLE_RATE, 0
    file = io.BytesIO()
    # Bit-exact leaves out the encoder's name, so that the samples start at byte 44.
    with av.open(file, "w", "wav", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("pcm_s16le", listening.SAMPLE_RATE, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
