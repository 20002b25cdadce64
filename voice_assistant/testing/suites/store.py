"""What the host needs of a store."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack

import anyio
import pytest

from host_shim import AgentOptions, api, open_host
from host_shim.host import LocalHost
from host_shim.stores import Entry, Row, Store
from voice_assistant.testing.clock import VirtualClock
from voice_assistant.testing.suites.base import AsyncSuite


class _Bench:
    """Two hosts on the same storage, as two servers would be."""

    host: LocalHost
    other: LocalHost

    def __init__(self) -> None:
        self.clock = VirtualClock()

    async def talk(self, session_id: str, *texts: str, parent: str | None = None) -> None:
        await self.clock.advance(1)
        session = await self.host.open_session(session_id, parent=parent)
        await session.append(*(api.AssistantMessage(0, text) for text in texts))
        await self.host.close_session(session_id)

    async def found(self, words: str) -> list[str]:
        return [match.session.id for match in await self.other.archive.search(words, 10)]


class StoreSuite(AsyncSuite):
    """Needs `new_store()`, which returns another store on the same, initially empty, storage."""

    @pytest.fixture
    async def bench(self, new_store: Callable[[], Store]) -> AsyncIterator[_Bench]:
        bench = _Bench()
        async with AsyncExitStack() as stack:
            bench.host, bench.other = [
                await stack.enter_async_context(
                    open_host(
                        new_store(), agent=AgentOptions("."), clock=bench.clock, discover=False
                    )
                )
                for _ in range(2)
            ]
            yield bench

    async def test_text_comes_back_as_it_was(self, bench: _Bench) -> None:
        texts = ["'); DROP TABLE events; -- %s ?", "\0 \u2028 😀 测试", "x" * 2**20]
        await bench.talk("a", *texts)
        events = await bench.other.archive.read("a")
        assert [(event.seq, event.data.text) for event in events] == list(enumerate(texts))
        assert await bench.other.archive.read("a", after=0, limit=1) == events[1:2]
        with pytest.raises(api.UnknownSessionError):
            await bench.other.archive.read("b")

    async def test_an_append_is_all_or_nothing(self, bench: _Bench) -> None:
        await bench.talk("a", "first")
        await bench.host.open_session("a")
        clashing = [Entry(Row("note", seq, 0, "{}", True)) for seq in (1, 0)]
        with pytest.raises(api.StoreError):
            await bench.host.store.append("a", clashing)
        assert len(await bench.other.store.read("a")) == 1

    async def test_one_owner_writes_and_anyone_reads(self, bench: _Bench) -> None:
        session = await bench.host.open_session("a")
        with pytest.raises(api.SessionBusyError, match=r"Session a is in use by process \d+"):
            await bench.other.open_session("a")
        with pytest.raises(api.SessionLostError):
            await bench.other.store.append("a", [Entry(Row("note", 0, 0, "{}", True))])
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(session.append, api.AssistantMessage(0, "hello"))
            assert await bench.other.archive.wait("a", -1, 30)
        assert not await bench.other.archive.wait("a", 0, 0.01)
        await bench.host.close_session("a")
        await (await bench.other.open_session("a")).append(api.AssistantMessage(0, "mine"))
        with pytest.raises(api.SessionLostError):
            await session.append(api.AssistantMessage(0, "stale"))

    async def test_listing_goes_by_what_was_last_said(self, bench: _Bench) -> None:
        for name in "abc":
            await bench.talk(name, f"About {name}")
        await bench.talk("child", "A report", parent="a")
        await (await bench.host.open_session("b")).append(api.SessionLabelled("Renamed", True))
        archive = bench.other.archive
        page = await archive.recent(2)
        rest = await archive.recent(2, after=page[-1])
        assert [info.title for info in (*page, *rest)] == ["About a", "About c", "Renamed"]
        assert [info.id for info in await archive.recent(9, starred=True)] == ["b"]
        assert await archive.recent(9, workspace="/elsewhere") == []
        assert [info.id for info in await archive.children("a")] == ["child"]

    async def test_search_ranks_by_partial_match_and_has_no_operators(self, bench: _Bench) -> None:
        await bench.talk("old", "We migrated the billing tables.", "The Café stays.")
        await bench.talk("new", "Billing is not slow.")
        await bench.talk("zh", "数据库迁移完成了")
        for _ in range(2):
            assert await bench.found("billing table zebra") == ["old", "new"]
            assert await bench.found("CAFE") == ["old"]
            assert await bench.found("迁移") == ["zh"]
            assert await bench.found("\"tables* OR (x:y) & !z \\ \0 '") == ["old"]
            assert await bench.found("NOT") == ["new"]
            assert await bench.found('" * %') == []
            await bench.host.archive.reindex()
        [match] = await bench.other.archive.search("stays", 1)
        assert (match.seq, match.excerpt) == (1, "The Café stays.")

    async def test_deleting_takes_children_files_and_words(self, bench: _Bench) -> None:
        archive = bench.other.archive
        await bench.talk("a", "otter")
        await bench.talk("child", "beaver", parent="a")
        await bench.talk("kept", "heron")
        digest = await archive.keep("child", b"\0\xff")
        await bench.host.open_session("child")
        with pytest.raises(api.SessionBusyError):
            await archive.delete("a")
        assert await archive.fetch("child", digest) == b"\0\xff"
        await bench.host.close_session("child")
        await archive.delete("a")
        assert await bench.found("otter beaver heron") == ["kept"]
        await bench.talk("child", "anew")
        with pytest.raises(api.HostError):
            await archive.fetch("child", digest)

    async def test_an_export_comes_back_whole_or_not_at_all(self, bench: _Bench) -> None:
        archive = bench.other.archive
        await bench.talk("a", "otter", "two")
        await bench.talk("child", "beaver", parent="a")
        await archive.keep("child", b"picture")
        lines = await archive.export("a")
        await archive.delete("a")
        await bench.talk("child", "in the way")
        with pytest.raises(api.HostError, match="already a session child"):
            await archive.restore(lines)
        assert await archive.info("a") is None
        await archive.delete("child")
        await archive.restore(lines)
        assert await archive.export("a") == lines
        assert await bench.found("beaver") == ["child"]

    async def test_a_fork_has_the_events_so_far_and_the_files(self, bench: _Bench) -> None:
        archive = bench.other.archive
        await bench.talk("a", "one", "two")
        digest = await archive.keep("a", b"picture")
        await archive.fork("a", "b", through=0)
        await archive.delete("a")
        copied = [event.data for event in await archive.read("b")]
        assert copied == [api.AssistantMessage(0, "one"), api.SessionForked("a", whole=True)]
        assert await archive.fetch("b", digest) == b"picture"
