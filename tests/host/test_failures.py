"""One part's failure stays with that part."""

import asyncio

import anyio
import pytest

from host_shim import AgentOptions, open_host
from host_shim.api import (
    AssistantMessage,
    HostError,
    Message,
    SessionLostError,
    StoreError,
    TurnEnd,
)
from host_shim.stores import Entry, Row
from host_shim.stores.sqlite import SqliteStore
from voice_assistant.testing import ScriptedAgent, until

SAID = AssistantMessage(0, "otter")


class FaultyStore(SqliteStore):
    release_error = None
    after_commit = None

    async def release(self, session_id):
        if self.release_error:
            raise self.release_error
        await super().release(session_id)

    async def append(self, session_id, entries):
        await super().append(session_id, entries)
        if self.after_commit:
            await self.after_commit()


@pytest.fixture
def store(tmp_path):
    return FaultyStore(tmp_path / "log.db")


@pytest.fixture
def script():
    return ScriptedAgent()


@pytest.fixture
def new_host(script):
    parts = {"agent": AgentOptions(".", "scripted"), "drivers": {"scripted": script}}
    return lambda store: open_host(store, discover=False, **parts)


async def start_turn(host, session_id):
    session = await host.open_session(session_id)
    agent = await host.agent(session, session.options)
    await agent.followup(Message("m", "Work."))
    return session, agent


def endings(events):
    return [event.data.reason for event in events if isinstance(event.data, TurnEnd)]


@pytest.mark.parametrize("kind", [KeyError, StoreError, asyncio.CancelledError])
async def test_a_subscriber_that_raises_harms_no_write_and_no_other(new_host, store, caplog, kind):
    def fail(event):
        raise kind(event.data.text)

    async with new_host(store) as host:
        session, told = await host.open_session("a"), []
        session.subscribe(fail)
        session.subscribe(told.append)
        await session.append(SAID, SAID)
        await session.append(SAID)
        assert len(told) == 3
        assert told == list(session.events) == await host.archive.read("a")
    errors = [(r.session, r.seq, r.error) for r in caplog.records if r.levelname == "ERROR"]
    assert errors == [("a", seq, kind.__name__) for seq in range(3)]
    assert "otter" not in str([vars(record) for record in caplog.records])


async def test_a_turn_completes_beside_a_subscriber_that_raises(new_host, store, script, caplog):
    script.queue("Done.")
    async with new_host(store) as host:
        (await host.open_session("a")).subscribe(lambda _: 1 / 0)
        session, _ = await start_turn(host, "a")
        assert await until(lambda: endings(session.events)) == ["completed"]


async def test_a_write_that_is_cut_short_loses_the_session_until_it_is_opened(new_host, store):
    async def cancel_writer():
        writer.cancel()
        await asyncio.sleep(0)

    async with new_host(store) as host:
        session = await host.open_session("a")
        store.after_commit = cancel_writer
        writer = asyncio.create_task(session.append(SAID))
        await asyncio.wait([writer])
        store.after_commit = None
        with pytest.raises(SessionLostError, match="Open session a again"):
            await session.append(SAID)
        session = await host.open_session("a")
        await session.append(SAID)
        assert [event.seq for event in session.events] == [0, 1]


@pytest.mark.parametrize("error", [StoreError("No disk."), RuntimeError("A bug.")], ids=repr)
async def test_a_failed_release_harms_no_other_session_and_is_tried_again(
    new_host, store, caplog, error
):
    async with new_host(store) as host:
        await host.open_session("a")
        other = await host.open_session("b")
        store.release_error = error
        await host.close_session("a")
        await other.append(SAID)
        store.release_error = None
        await (await host.open_session("a")).append(SAID)
    assert [r.session for r in caplog.records if r.levelname == "WARNING"] == ["a"]


async def test_a_shutdown_ends_every_turn_and_claim_though_releases_fail(
    new_host, store, script, tmp_path
):
    async with new_host(store) as host:
        for name in "ab":
            script.queue(anyio.Event())
            _, agent = await start_turn(host, name)
            await until(lambda: agent.running)  # noqa: B023
        store.release_error = StoreError("No disk.")
    async with new_host(tmp_path / "log.db") as host:
        for name in "ab":
            assert endings(await host.archive.read(name)) == ["interrupted"]
            await host.open_session(name)


async def test_a_failed_release_does_not_hide_why_a_session_is_refused(new_host, store):
    async with new_host(store) as host:
        await host.open_session("a")
        await store.append("a", [Entry(Row("other/x", 0, 0, "{}", False))])
        await host.close_session("a")
        store.release_error = StoreError("No disk.")
        with pytest.raises(HostError, match="the type other/x"):
            await host.open_session("a")
