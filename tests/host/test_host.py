"""Plugins' event types, stored formats, and exports that have been damaged."""

import json
import sqlite3
from contextlib import closing

import pytest

from host_shim import open_archive, open_host
from host_shim.api import AssistantMessage, HostError, StoreError
from host_shim.stores import Entry, Row
from voice_assistant.events import Draft


@pytest.fixture
async def store(tmp_path):
    """A session `a`, written by the plugin that the entry point brings."""
    async with open_host(tmp_path / "log.db") as host:
        await (await host.open_session("a")).append(Draft("hello"), AssistantMessage(0, "otter"))
        await host.archive.keep("a", b"picture")
        await (await host.open_session("b", parent="a")).append(AssistantMessage(0, "beaver"))
    return tmp_path / "log.db"


@pytest.fixture
async def lines(store):
    async with open_archive(store) as archive:
        return await archive.export("a")


async def test_without_its_plugin_a_session_is_refused_by_type_but_exports(store, lines):
    async with open_host(store, discover=False) as host:
        with pytest.raises(HostError, match="the type voice/draft"):
            await host.open_session("a")
        assert await host.archive.export("a") == lines


async def test_an_unknown_ignorable_event_is_kept_and_skipped(store):
    async with open_host(store) as host:
        await host.open_session("a")
        await host.store.append("a", [Entry(Row("other-plugin/x", 2, 0, '{"n":1}', True))])
    async with open_host(store) as host:
        await (await host.open_session("a")).append(Draft("after"))
        assert json.loads((await host.archive.export("a"))[3])["data"] == {"n": 1}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA user_version = 2", "newer version"),
        ("PRAGMA application_id = 7", "another program's database"),
        ("UPDATE events SET data = '{' WHERE seq = 1", "Event 1 of a is damaged"),
    ],
)
async def test_a_store_that_cannot_be_read_says_why_and_keeps_its_events(store, change, cause):
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        db.execute(change)
        before = db.execute("SELECT * FROM events").fetchall()
        with pytest.raises(StoreError, match=cause):
            async with open_host(store) as host:
                await host.open_session("a")
        assert db.execute("SELECT * FROM events").fetchall() == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[:-1], "line 6: it ends before event 0 of b"),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], "line 2: event 0 of a belongs"),
        (lambda lines: [*lines[:2], lines[2][:-9], *lines[3:]], "line 3: this is not event 1"),
        (
            lambda lines: [x.replace(b'"version":1', b'"version":2') for x in lines],
            "line 1: .*newer",
        ),
        (lambda lines: [x.replace(b"cGlj", b"cGlk") for x in lines], "line 4: .*digest"),
        (
            lambda lines: [x.replace(b'"id":"a"', b'"id":"../a"') for x in lines],
            "line 1: .*not a session id",
        ),
        (lambda lines: lines * 2, "line 7: there is more"),
        (lambda lines: [], "line 1"),
    ],
)
async def test_a_damaged_export_is_refused_by_line_and_changes_nothing(
    lines, tmp_path, damage, cause
):
    async with open_archive(tmp_path / "new.db") as archive:
        with pytest.raises(HostError, match=cause):
            await archive.restore(damage(lines))
    assert not (tmp_path / "new.db").exists()


async def test_an_export_as_windows_saves_it_is_the_same(lines, tmp_path):
    saved = [b"\xef\xbb\xbf" + lines[0], *(x.replace(b"\n", b"\r\n") for x in lines[1:]), b"\r\n"]
    async with open_archive(tmp_path / "new.db") as archive:
        await archive.restore(saved)
        assert await archive.export("a") == lines


async def test_deleted_words_leave_the_file(store):
    async with open_archive(store) as archive:
        await archive.delete("a")
    left = b"".join(file.read_bytes() for file in store.parent.glob("log.db*") if file.is_file())
    assert not [word for word in (b"otter", b"beaver", b"picture") if word in left]
