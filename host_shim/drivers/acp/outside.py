"""What an agent is asked with no session of ours: its own conversations, and its modes."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import cast

from host_shim.api import AgentOptions, Clock, HostError, Record, Session
from host_shim.driver import DriverContext, DriverRecord, describe_failure
from host_shim.drivers.acp.driver import environment, new_link
from host_shim.modes import is_known

_SECONDS = 60.0


class OutsideSession(Record, frozen=True, omit_defaults=False):
    """A conversation in the agent's own history."""

    id: str
    title: str | None
    updated: int | None


async def outside_sessions(
    options: AgentOptions, clock: Clock, *, env: Mapping[str, str] | None = None
) -> list[OutsideSession]:
    """Starts the agent to ask it. Empty if it cannot list. Raises `HostError`."""
    # Listing opens no session, here or in the agent.
    context = DriverContext(cast(Session, None), options, clock, {})
    link = new_link(context, environment(env or {}), options.preset)
    async with link.initialized(_SECONDS):
        found = await link.list_sessions(_SECONDS)
        await link.process.ask_to_exit()
    return [
        OutsideSession(e["sessionId"], e.get("title"), _time(e.get("updatedAt"))) for e in found
    ]


async def check_mode(
    options: AgentOptions, clock: Clock, launch: str, *, env: Mapping[str, str] | None = None
) -> None:
    """Raise `HostError` if the agent lacks the mode. It is started for a name that is new to us."""
    if is_known(launch, options.permission_mode):
        return
    context = DriverContext(cast(Session, None), options, clock, {})
    link = new_link(context, environment(env or {}), launch)
    try:
        async with link.initialized(_SECONDS):
            await link.check_mode(_SECONDS)
            await link.process.ask_to_exit()
    except* HostError as errors:
        raise HostError(describe_failure(errors)) from None


async def adopt(session: Session, preset: str, outside_id: str) -> None:
    """Have the session's agent resume that conversation."""
    await session.append(DriverRecord(preset, {"session": session.id, "agentSession": outside_id}))


def _time(text: str | None) -> int | None:
    with suppress(TypeError, ValueError):
        return round(datetime.fromisoformat(text or "").timestamp() * 1000)
    return None
