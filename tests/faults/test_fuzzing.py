"""Whatever comes in as a frame or an import is taken, or refused in one line."""

import asyncio
import io
import json
import typing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from host_shim import open_archive
from host_shim.api import HostError
from tests.server.rig import start
from voice_assistant import VoicePlugin
from voice_assistant.app.console.transcript import Transcript
from voice_assistant.log.timings import summarize
from voice_assistant.transports import wire

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)
EXPORT = (Path(__file__).parents[1] / "released/format-1/talk.jsonl").read_bytes().splitlines()
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))
WORDS = st.sampled_from(["down", "up", "cancel", "once", "always", "on", "off", "status", "yes"])
FRAMES = st.one_of(
    st.fixed_dictionaries(
        {"type": st.just(kind.__struct_config__.tag)}
        | dict.fromkeys(kind.__struct_encode_fields__, WORDS | SCALARS)
    )
    for kind in typing.get_args(wire.Incoming)
)


async def test_no_frame_ends_a_conversation_or_is_logged_as_a_fault(tmp_path, caplog):
    frames = []

    @SEEDED
    @given((FRAMES | VALUES).map(json.dumps) | st.text() | st.binary())
    def collect(frame):
        frames.append(frame)

    collect()
    async with start(tmp_path) as service:
        client = await service.connect(audio=0)
        for frame in frames:
            await client.socket.send(frame)
        await client.send("talk", state="cancel")
        await client.type("status", id="last")
        await client.event("routed", utteranceId="last")
    assert client.all("error", code="bad_frame") and not client.all("error", code="internal")
    assert not caplog.records


@st.composite
def damaged_exports(draw):
    lines, at = list(EXPORT), draw(st.integers(0, len(EXPORT) - 1))
    line = json.loads(lines[at])
    target = line.get("data") if isinstance(line.get("data"), dict) and line["data"] else line
    target[draw(st.sampled_from(sorted(target)))] = draw(WORDS | VALUES)
    cut = draw(st.integers(0, len(lines[at])))
    flipped = lines[at][:cut] + draw(st.binary(max_size=3)) + lines[at][cut + 1 :]
    changed = json.dumps(line).encode()
    lines[at] = draw(st.sampled_from([changed, changed, flipped, b"", lines[at - 1]]))
    return b"\n".join(lines)


@SEEDED
@given(damaged_exports())
def test_an_import_is_refused_by_line_or_else_can_be_read(tmp_path_factory, export):
    async def attempt():
        store = tmp_path_factory.mktemp("import") / "log.db"
        async with open_archive(store, plugins=[VoicePlugin()], discover=False) as archive:
            try:
                info = await archive.restore(io.BytesIO(export))
            except HostError as error:
                assert ": line " in str(error) and not store.exists()
                return
            transcript, events = Transcript("en", history=True), await archive.read(info.id)
            for event in events:
                transcript.add(event)
            assert summarize(events).turns

    asyncio.run(attempt())
