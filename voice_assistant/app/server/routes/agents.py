"""`/api/agents`: the installed agents that the welcome page offers, and the choice of one."""

from collections.abc import Callable

import anyio
import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from host_shim.api import SessionBusyError
from host_shim.modes import describe_mode
from voice_assistant.app import terminal
from voice_assistant.app.assembly import adapters, parts
from voice_assistant.app.assembly.installed_agents import TITLES, offered_agents
from voice_assistant.app.assembly.runtime import Runtime
from voice_assistant.app.server.responses import json_response, read_json
from voice_assistant.app.settings import Settings
from voice_assistant.errors import BadInputError

Restart = Callable[[Settings], None]
"""Has the service stop, and start again at the same address with those settings."""


class _Choice(msgspec.Struct, forbid_unknown_fields=True):
    agent: str
    install: bool = False


def routes(runtime: Runtime, restart: Restart) -> list[BaseRoute]:
    one_at_a_time = anyio.Lock()

    async def offer_or_choose(request: Request) -> Response:
        offered = await anyio.to_thread.run_sync(offered_agents, runtime.settings)
        if request.method != "POST":
            return json_response({"agents": [_offer(each) for each in offered.values()]})
        choice = await read_json(request, _Choice)
        if choice.agent not in offered:
            raise BadInputError(f"The agent {choice.agent[:80]!r} is not on offer.")
        async with one_at_a_time:
            await _make_ready(runtime, offered[choice.agent], may_install=choice.install)
            restart(offered[choice.agent])
        return Response(status_code=204)

    return [Route("/api/agents", offer_or_choose, methods=["GET", "POST"])]


def _offer(settings: Settings) -> dict[str, str | None]:
    missing = adapters.missing_adapter(settings)
    return {
        "agent": settings.agent,
        "title": TITLES[settings.agent],
        "unasked": describe_mode(settings.agent, settings.permission_mode),
        "installs": adapters.describe_install(settings) if missing else None,
    }


async def _make_ready(runtime: Runtime, settings: Settings, *, may_install: bool) -> None:
    """Whatever would keep the service from starting again is raised while it still runs."""
    _check_idle(runtime)
    if may_install and terminal.is_interactive() and adapters.missing_adapter(settings):
        await adapters.install(settings)
    await adapters.check_adapter(settings)
    await anyio.to_thread.run_sync(parts.check_agent, settings)
    _check_idle(runtime)


def _check_idle(runtime: Runtime) -> None:
    if any(conversation.working for conversation in runtime.plugin.conversations()):
        raise SessionBusyError("A task is at work. Choose the agent when it has ended.")
