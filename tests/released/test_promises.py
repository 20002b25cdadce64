"""Programs written against a release keep working, and what it stored keeps opening.

The files in `format-1/` are never changed. A new format gets a folder of its own.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from host_shim import AgentOptions, open_archive, open_host
from tests.released.surface import surface
from voice_assistant import VoicePlugin
from voice_assistant.testing import RecordingTransport, Report, ScriptedAgent

HERE = Path(__file__).parent
FORMAT = HERE / "format-1"


def test_the_public_surface_is_the_pinned_one():
    """Add to `surface.txt` deliberately. Nothing in it may be removed or renamed."""
    assert list(surface()) == (HERE / "surface.txt").read_text().splitlines()


def test_importing_the_plugin_loads_no_model_and_installs_no_handler():
    program = (
        "import logging, sys, voice_assistant; assert not logging.root.handlers;print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "onnxruntime", "pydantic_ai", "starlette", "av"} & set(loaded)


@pytest.fixture(params=["sqlite", "postgres", "export"])
async def store(request, tmp_path):
    if request.param == "sqlite":
        return shutil.copy(FORMAT / "sessions.db", tmp_path)
    if request.param == "postgres":
        postgres = request.getfixturevalue("postgres")
        with postgres.psycopg.connect(url := postgres.new_database()) as connection:
            connection.execute((FORMAT / "postgres.sql").read_text(encoding="utf-8"))
        return url
    async with open_archive(tmp_path / "log.db") as archive:
        await archive.restore((FORMAT / "talk.jsonl").read_bytes().splitlines())
    return tmp_path / "log.db"


async def test_what_the_first_format_stored_opens_whole_and_goes_on(store):
    plugin, agent, speaker = VoicePlugin(), ScriptedAgent(), RecordingTransport()
    options = AgentOptions("/bills", "scripted")
    async with open_host(
        store, plugins=[plugin], agent=options, drivers={"scripted": agent}
    ) as host:
        stored = map(msgspec.json.decode, await host.archive.export("talk"))
        written = map(msgspec.json.decode, (FORMAT / "talk.jsonl").read_bytes().splitlines())
        assert list(stored)[1:] == list(written)[1:]
        assert await host.archive.search("marzipan", 1)
        agent.queue(Report("result", "It is on main."))
        async with speaker.attach(plugin, "talk") as voice:
            await voice.settled()
            await voice.route_transcription("The main one.", typed=True)
            await voice.settled()
    assert speaker.heard == ["Which branch?", "Got it.", "It is on main."]
