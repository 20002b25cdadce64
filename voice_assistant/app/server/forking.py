"""New conversations that go on from an earlier one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio

from host_shim.api import HostError, Session, SessionLabelled
from host_shim.host import LocalHost
from host_shim.modes import strictness
from voice_assistant.errors import BadInputError
from voice_assistant.events import AgentBinding, Forked
from voice_assistant.log.commit import Commit
from voice_assistant.log.copies import after_fork
from voice_assistant.log.state import State
from voice_assistant.playback import queue
from voice_assistant.util.ids import new_id


async def fork_conversation(host: LocalHost, source: str, through: int) -> str:
    """Copy the events up to and with `through`, and each task session as it was at that time."""
    archive, fork_id = host.archive, new_id("talk")
    whole = await archive.read(source)
    events = whole[: through + 1]
    if not 0 <= through < len(events):
        raise BadInputError(f"Session {source} has no event {through}.")
    state, now = State.replay(events), await anyio.to_thread.run_sync(State.replay, whole)
    await archive.fork(source, fork_id, through=through)
    async with _making(host, fork_id) as session:
        copies = {source: fork_id}
        for original in state.bindings.keys() - {source}:
            if await archive.info(original):
                past = [e for e in await archive.read(original) if e.time <= events[-1].time]
                copies[original] = new_id("work")
                await archive.fork(
                    original, copies[original], through=len(past) - 1, parent=fork_id
                )
        commit = Commit([Forked(source, copies)])
        queue.drop(commit, *state.queue.values(), *state.parked.values())
        commit.add(*after_fork(events, state, now, session.options, strictness))
        await session.append(*commit.events)
    return fork_id


async def continue_outside(host: LocalHost, outside_id: str, title: str | None) -> str:
    """Start a conversation whose tasks go to a session that the agent began by itself."""
    from host_shim.drivers.acp.outside import adopt

    async with _making(host, new_id("talk")) as session:
        work = await host.open_session(new_id("work"), parent=session.id)
        try:
            await adopt(work, work.options.preset, outside_id)
        finally:
            await host.close_session(work.id)
        await session.append(AgentBinding(work.id, work.options, True), SessionLabelled(title))
    return session.id


@asynccontextmanager
async def _making(host: LocalHost, session_id: str) -> AsyncIterator[Session]:
    """Half a fork would share its source's task sessions, so one that fails is removed."""
    with anyio.CancelScope(shield=True):
        try:
            yield await host.open_session(session_id)
        except Exception:
            await host.close_session(session_id)
            with suppress(HostError):
                await host.archive.delete(session_id)
            raise
        await host.close_session(session_id)
