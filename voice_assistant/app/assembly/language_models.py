"""The language models that the user named, one for each role. Nothing else selects one."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, cast

from host_shim.api import Host, hookimpl
from voice_assistant.app.assembly import parts
from voice_assistant.app.settings import SettingError, Settings, blaming
from voice_assistant.models import (
    AgentModel,
    ModelRewriter,
    ModelRouter,
    agent_model,
    build_model,
    close_model,
    destination,
)
from voice_assistant.models.providers import start_loading
from voice_assistant.settings import VoiceSettings

if TYPE_CHECKING:
    from pydantic_ai.models import Model

ROLES = {"frontend_model": "Routing", "rewrite_model": "Rewriting", "task_model": "Task model"}
_DEADLINES = {"frontend_model": "routing_timeout", "rewrite_model": "rewrite_timeout"}
_AGENT_SECONDS = 30.0
"""An outside agent takes seconds just to start."""


class _LateBoundHost:
    """The plugin needs its models before there is a host, and `--model agent` needs the host."""

    host: Host

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__["host"], name)


class LanguageModels:
    """The router, rewriter and task model that the settings name.

    Register it as a plugin of the host. Building it blocks while client libraries load.
    """

    def __init__(self, settings: Settings, roles: Iterable[str] = ROLES) -> None:
        self._settings = settings
        self._host = _LateBoundHost()
        self._specs = _named_specs(settings, roles)
        self._clients: dict[str, Model] = {}
        built = {role: self._build(role) for role in self._specs}
        frontend, rewrite = built.get("frontend_model"), built.get("rewrite_model")
        self.router = ModelRouter(frontend) if frontend else None
        self.rewriter = ModelRewriter(rewrite, settings.speaking_style) if rewrite else None
        self.task = self._clients.get(self._specs.get("task_model", ""))

    @hookimpl(tryfirst=True)
    def host_lifespan(self, host: Host) -> AbstractAsyncContextManager[object]:
        self._host.host = host
        return self._open_clients()

    async def warm(self) -> None:
        """Wait until the models that answer against a deadline are loaded. It has no limit."""
        if loads := self._start_loading():
            await asyncio.wait(loads)

    def plugin_settings(self) -> VoiceSettings:
        longer = {
            deadline: self._agent_seconds(role)
            for role, deadline in _DEADLINES.items()
            if self._specs.get(role) == "agent"
        }
        return self._settings.plugin_settings().model_copy(update=longer)

    def in_use(self) -> list[str]:
        names = {"frontend_model": "local", "rewrite_model": "none"} | self._specs
        return [f"{ROLES[role]}: {name}" for role, name in names.items()]

    def leaving(self) -> list[str]:
        sent = {
            "frontend_model": "your words",
            "rewrite_model": "reports",
            "task_model": "requests and files",
        }
        places: dict[str, list[str]] = {}
        for role, spec in self._specs.items():
            if spec == "agent":
                places.setdefault(parts.agent_name(self._settings), []).append(sent[role])
                continue
            base_url, key = self._server(spec)
            if host := destination(spec, base_url):
                provider = spec.partition(":")[0]
                if key:
                    host += ", paid by the api_key setting"
                elif provider != "ollama" and host == destination(spec):
                    host += f", paid by {provider.upper()}_API_KEY"
                places.setdefault(host, []).append(sent[role])
        return [f"{', '.join(what)} go to {place}" for place, what in places.items()]

    def _build(self, role: str) -> "Model | AgentModel":
        settings, spec = self._settings, self._specs[role]
        name = role if getattr(settings, role) else "model"
        if spec == "agent":
            if not parts.is_outside_agent(settings):
                raise SettingError(name, "agent needs an outside agent, such as --agent opencode")
            host, options = cast(Host, self._host), parts.agent_options(settings)
            return agent_model(host, options, seconds=self._agent_seconds(role))
        if spec not in self._clients:
            url, key = self._server(spec)
            with blaming(name):
                model = build_model(spec, base_url=url, api_key=key, offline=settings.offline)
            self._clients[spec] = model
        return self._clients[spec]

    def _start_loading(self) -> list[asyncio.Task[None]]:
        timed = {self._specs.get(role) for role in _DEADLINES}
        loads = (start_loading(model) for spec, model in self._clients.items() if spec in timed)
        return [load for load in loads if load]

    def _agent_seconds(self, role: str) -> float:
        deadline = _DEADLINES[role]
        given = deadline in self._settings.model_fields_set
        return float(getattr(self._settings, deadline)) if given else _AGENT_SECONDS

    def _server(self, spec: str) -> tuple[str | None, str | None]:
        """The base URL and key belong to the first provider named, and go to no other."""
        settings = self._settings
        named = (settings.model, settings.frontend_model, settings.rewrite_model, spec)
        first = next(name for name in named if name and ":" in name) if ":" in spec else spec
        if first.partition(":")[0] != spec.partition(":")[0]:
            return None, None
        return settings.base_url, settings.api_key.get_secret_value() if settings.api_key else None

    @asynccontextmanager
    async def _open_clients(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for model in self._clients.values():
                stack.push_async_callback(close_model, model)
            self._start_loading()
            yield


def _named_specs(settings: Settings, wanted: Iterable[str]) -> dict[str, str]:
    roles = [role for role in wanted if role != "task_model" or settings.agent == "model"]
    named = {role: getattr(settings, role) or settings.model for role in roles}
    specs = {role: spec for role, spec in named.items() if spec not in (None, "none")}
    if settings.agent == "model" and "task_model" not in specs:
        raise SettingError("agent", "the model agent needs --model or --task-model")
    return specs
