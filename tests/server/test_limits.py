"""Clients that send nonsense, flood, stall or vanish, and very many that behave."""

import asyncio
import gc
import json
from contextlib import suppress
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

from tests.server.rig import Client, start
from tests.speech import silence
from voice_assistant.app.process.limits import raise_open_file_limit
from voice_assistant.testing.clock import until
from voice_assistant.transports import receiver
from voice_assistant.transports.websocket import STALL_SECONDS, WebSocketTransport


@pytest.fixture
async def timeless(tmp_path, clock):
    """A service whose clock stands still."""
    async with start(tmp_path, clock=clock) as service:
        yield service


async def assert_answered(client):
    count = len(client.events("routed"))
    await client.type("status")
    await until(lambda: len(client.events("routed")) > count)


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        ("", "bad_frame"),
        ("[" * 100_000, "bad_frame"),
        ('{"type": "dance"}', "bad_frame"),
        ('{"type": "text", "text": 5}', "bad_frame"),
        ('{"type": "text", "text": "\\ud800"}', "bad_frame"),
        ('{"type": "talk", "state": "sideways"}', "bad_frame"),
        ('{"type": "text", "text": " "}', "bad_input"),
        (json.dumps({"type": "text", "text": "hi", "id": "x" * 300}), "bad_input"),
        (json.dumps({"type": "text", "text": "é" * (2**19 + 1)}), "too_large"),
        ('{"type": "cancel", "task": "none"}', "task_not_found"),
    ],
    ids=lambda value: value[:40],
)
async def test_a_bad_frame_gets_an_error_and_the_conversation_goes_on(service, frame, code):
    client = await service.connect(audio=0)
    await client.socket.send(frame)
    assert (await client.frame("error"))["code"] == code
    assert not client.seqs
    await assert_answered(client)


async def test_a_frame_past_the_limit_closes_that_connection(service):
    client = await service.connect(audio=0)
    with suppress(ConnectionClosed):
        await client.socket.send(bytes(receiver.MAX_FRAME_BYTES + 1))
    await client.reading
    assert client.socket.close_code == 1009
    await assert_answered(await service.connect(session=client.session, audio=0))


async def test_a_flood_of_frames_ends_that_connection_alone(timeless):
    flooder, neighbour = await timeless.connect(audio=0), await timeless.connect(audio=0)
    for _ in range(receiver.FRAME_BURST + 1):
        await flooder.send("played", utterance="none", sentence=0)
    await assert_answered(neighbour)
    await flooder.reading
    assert (flooder.frames[-1]["code"], flooder.socket.close_code) == ("rate_limited", 1008)


async def test_audio_far_faster_than_speech_ends_the_connection(timeless):
    client = await timeless.connect(audio=0)
    for seconds in (50, receiver.AUDIO_BURST_SECONDS - 49):
        await client.socket.send(silence(seconds))
    assert "real time" in (await client.frame("error", code="rate_limited"))["message"]


async def test_each_of_a_burst_of_requests_is_answered_or_refused_by_id(service):
    client, ids = await service.connect(audio=0), [str(number) for number in range(60)]
    for each in ids:
        await client.type("status", id=each)
    await until(lambda: len(client.events("routed")) + len(client.all("error")) == len(ids))
    routed = [routed["utteranceId"] for routed in client.events("routed")]
    refused = [error["id"] for error in client.all("error", code="busy")]
    assert refused and sorted(routed + refused, key=int) == ids
    assert routed == sorted(routed, key=int)


async def test_a_client_that_stops_reading_is_dropped_and_loses_no_report(timeless, clock):
    async with timeless.runtime.plugin.watch("stalled") as consumer:
        for _ in range(20):
            await consumer.record_utterance("user", "word " * 20_000)
    options = {"sock": timeless.narrow_socket(), "max_queue": 1, "close_timeout": 0}
    async with timeless.open(session="stalled", audio=0, options=options):
        await timeless.connections_reach(1)
        await timeless.announce("stalled", "The build failed.")
        neighbour = await timeless.connect(audio=0)
        await assert_answered(neighbour)
        for _ in range(3):
            await clock.advance(STALL_SECONDS)
        await timeless.connections_reach(1)
    again = await timeless.connect(session="stalled", audio=0)
    assert (await again.frame("sentence"))["text"] == "The build failed."
    await assert_answered(neighbour)


async def test_a_client_that_vanishes_in_mid_sentence_has_not_heard_it(service):
    client = await service.connect(plays=False)
    await service.announce(client.session, "One. Two.")
    await client.played(await client.frame("sentence"))
    await client.event("sentence-heard")
    client.socket.transport.abort()
    assert (await client.reading, client.socket.close_code) == (None, 1006)
    again = await service.connect(session=client.session)
    await again.event("utterance-end", state="completed")
    assert again.sentences == ["Two."]


async def test_500_conversations_run_at_once_and_one_more_is_refused(tmp_path):
    raise_open_file_limit(1000)  # The clients' ends are in this process too.
    async with start(tmp_path, max_connections=500) as service:
        clients = []
        for _ in range(25):  # Each waiting client polls, in the server's own loop.
            clients += await asyncio.gather(*(service.connect(audio=0) for _ in range(20)))
        extra = await service.connect(audio=0)
        await extra.reading
        assert (extra.frames[0]["code"], extra.socket.close_code) == ("busy", 1013)
        for client in clients:
            await client.type("status")
        for client in clients:
            await client.frame("sentence_end")
        assert len({client.session for client in clients}) == 500
        await clients[0].close()
        await service.connections_reach(499)
        await assert_answered(await service.connect(audio=0))
        await asyncio.gather(*(client.close() for client in clients))


async def test_coming_and_going_leaves_nothing_behind(timeless):
    async def visit(times):
        for number in range(times):
            client = Client(await timeless.open(session="again", audio=0, after=10**6), False)
            await client.microphone(0.1)
            await assert_answered(client)
            await client.close() if number % 2 else client.socket.transport.abort()
        await timeless.connections_reach(0)
        gc.collect()
        transports = sum(type(each) is WebSocketTransport for each in gc.get_objects())
        return len(asyncio.all_tasks()), len(list(Path("/dev/fd").glob("*"))), transports

    early, late = await visit(4), await visit(30)
    assert all(after <= before + 3 for before, after in zip(early, late, strict=True)), late
