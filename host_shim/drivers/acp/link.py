"""One running agent and its session, spoken to in standard ACP."""

import importlib
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
from acp import PROTOCOL_VERSION, RequestError
from acp.schema import RequestPermissionRequest, SessionNotification

from host_shim.api import HostError, Message, Tool, ToolCall, ToolRefusedError
from host_shim.driver import DriverContext, TurnFailedError
from host_shim.drivers.acp.calls import AgentCall
from host_shim.drivers.acp.choices import choose, offered
from host_shim.drivers.acp.exchange import NO_TURN, Exchange
from host_shim.drivers.acp.presets import NO_TOOLS, Mode, agent_command, find_preset
from host_shim.drivers.acp.process import AgentProcess, agent_process, one_line
from host_shim.drivers.acp.wire import Json

_AUTH_REQUIRED = RequestError.auth_required().code
_REPLAY_QUIET_SECONDS = 0.2
_LATE_MESSAGES = "The user has sent this since your last step:"
_LATE_MESSAGES_GUIDANCE = (
    f'A result from these tools may end with "{_LATE_MESSAGES}" and a new message. '
    "It comes from the user. Follow it."
)


class AgentLink:
    process: AgentProcess
    session_id = ""

    def __init__(self, context: DriverContext, env: Mapping[str, str]) -> None:
        self.context = context
        self.exchange: Exchange | None = None
        """Set while a turn runs. What the agent sends at other times reaches no one."""
        self.lost_history: str | None = None
        """Why an earlier session could not be resumed."""
        self._env = dict(env)
        self._preset = find_preset(context.options.preset)
        self._mode = self._preset.modes.get(context.options.permission_mode or "", Mode())
        self._greeting: Json = {}
        self._served: set[str] = set()
        self._updates_seen = 0

    @property
    def tools(self) -> Mapping[str, Tool]:
        return {} if self.context.options.permission_mode == NO_TOOLS else self.context.tools

    @property
    def usable(self) -> bool:
        """Agents read an MCP server's tools once, so a new tool takes a new process."""
        return self.process.alive and self._served.issuperset(self.tools)

    @property
    def steers(self) -> bool:
        return bool(_dig(self._greeting, "_meta", "steering", "supported"))

    @asynccontextmanager
    async def connected(self, seconds: float) -> AsyncIterator[None]:
        options = self.context.options
        async with AsyncExitStack() as stack:
            argv = await anyio.to_thread.run_sync(
                lambda: agent_command(options.preset, path=self._env.get("PATH"))
            )
            env = {**self._env, **self._mode.env, **await self._prepare_launch(stack)}
            self.process = await stack.enter_async_context(
                agent_process([*argv, *self._mode.arguments], self.context.cwd, env, self._handle)
            )
            async with self._starting(seconds):
                await self._initialize()
            servers = await self._serve_tools(stack)
            async with self._starting(seconds):
                await self._configure(await self._open_session(servers))
            yield

    async def begin_turn(self) -> None:
        """Store the session's id now: some agents cannot resume one that was never prompted."""
        record = {"session": self.context.session.id, "agentSession": self.session_id}
        if self.context.remembered()[-1:] != [record]:
            await self.context.remember(record)

    async def prompt(self, text: str) -> None:
        """Return when the agent has completed the turn."""
        answer = await self._request("session/prompt", prompt=text_blocks(text))
        match answer.get("stopReason"):
            case "max_tokens":
                raise TurnFailedError("The model reached its limit of tokens.", "max-tokens")
            case "max_turn_requests":
                raise TurnFailedError("The agent reached its limit of steps.", "blocked")
            case "refusal":
                raise TurnFailedError("The agent refused to go on.", "blocked")
            case "cancelled":
                raise TurnFailedError("The agent cancelled the turn.", "aborted")

    async def steer(self, message: Message) -> bool:
        """Whether the running turn took the message."""
        answer = await self._request(
            "_session/steering",
            prompt=text_blocks(message.text),
            _meta={"steering": {"idleBehavior": "promptRequired"}},
        )
        if answer.get("outcome") == "startedNewTurn":
            await self.cancel()  # Nobody would follow that turn. The message opens one of ours.
        return answer.get("outcome") == "injected"

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            await self.process.connection.send_notification(
                "session/cancel", {"sessionId": self.session_id}
            )

    async def explain(self, error: RequestError | ConnectionError) -> str:
        """The failure in the agent's own words."""
        if isinstance(error, ConnectionError):
            return await self.process.last_words()
        said = str(error).removeprefix("Internal error: ")
        data = error.data
        details = data.get("details") or data.get("message") if isinstance(data, dict) else data
        if isinstance(details, str) and details not in said:
            said = f"{said}: {details}"
        if error.code == _AUTH_REQUIRED:
            ways = (m.get("description") for m in self._greeting.get("authMethods") or ())
            way = next(filter(None, ways), "Log in with the agent's own program.")
            said = f"{said.rstrip('.')}. {way}"
        return one_line(said)

    async def _prepare_launch(self, stack: AsyncExitStack) -> dict[str, str]:
        """Set up what must exist before the process, and return more of its environment."""
        return {}

    @asynccontextmanager
    async def _starting(self, seconds: float) -> AsyncIterator[None]:
        try:
            with anyio.fail_after(seconds):
                yield
        except TimeoutError:
            silent = f"The agent did not start within {seconds:g} seconds"
            raise HostError(self.process.with_stderr(silent)) from None
        except (RequestError, ConnectionError) as error:
            raise HostError(await self.explain(error)) from error

    async def _initialize(self) -> None:
        self._greeting = await self.process.connection.send_request(
            "initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        )
        if (version := _dig(self._greeting, "protocolVersion")) != PROTOCOL_VERSION:
            raise HostError(f"The agent speaks ACP version {version}, not {PROTOCOL_VERSION}.")

    async def _serve_tools(self, stack: AsyncExitStack) -> list[Json]:
        if not self.tools:
            return []
        # The MCP library takes a second to import, and not every agent needs it.
        await anyio.to_thread.run_sync(importlib.import_module, f"{__package__}.tool_server")
        from host_shim.drivers.acp.tool_server import serve_tools

        self._served = set(self.tools)
        guidance = [tool.guidance for tool in self.tools.values() if tool.guidance]
        if not self.steers:
            guidance.append(_LATE_MESSAGES_GUIDANCE)
        http = bool(self._can("mcpCapabilities", "http"))
        server = serve_tools(
            self.tools, self._call_tool, instructions="\n\n".join(guidance), http=http
        )
        return [await stack.enter_async_context(server)]

    async def _open_session(self, servers: list[Json]) -> Json:
        params: Json = {"cwd": self.context.cwd, "mcpServers": servers}
        if self._mode.session_meta:
            params["_meta"] = self._mode.session_meta
        if records := self.context.remembered():
            try:
                return await self._resume(records[-1], params)
            except HostError as reason:
                self.lost_history = str(reason)
        session: Json = await self.process.connection.send_request("session/new", params)
        self.session_id = session["sessionId"]
        return session

    async def _resume(self, record: Json, params: Json) -> Json:
        if record["session"] != self.context.session.id:
            raise HostError("it belongs to the session that this one was copied from")
        self.session_id = record["agentSession"]
        try:
            if self._can("sessionCapabilities", "resume") is not None:
                return await self._request("session/resume", **params)
            if not self._can("loadSession"):
                raise HostError("this agent cannot resume")
            session = await self._request("session/load", **params)
        except RequestError as error:
            if error.code == _AUTH_REQUIRED:
                raise  # The history is still there once the user has logged in.
            raise HostError(await self.explain(error)) from error
        # A load replays the history, and an agent may answer before it has sent all of it.
        seen = None
        while seen != self._updates_seen:
            seen = self._updates_seen
            await anyio.sleep(_REPLAY_QUIET_SECONDS)
        return session

    async def _configure(self, session: Json) -> None:
        options = self.context.options
        choices = []
        if model := options.model:
            models = offered(session, "model")
            qualified = f"{options.provider}/{model}"
            wanted = qualified if any(c.label == qualified for c in models) else model
            choices.append(choose(models, wanted, "model"))
        if (mode := options.permission_mode) and mode not in self._preset.modes:
            modes = offered(session, "mode")
            choices.append(choose(modes, mode, "permission mode", self._preset.modes))
        for choice in choices:
            await self._request(choice.method, **choice.params)

    async def _request(self, method: str, **params: object) -> Json:
        params["sessionId"] = self.session_id
        return await self.process.connection.send_request(method, params) or {}

    def _can(self, *capability: str) -> object:
        return _dig(self._greeting, "agentCapabilities", *capability)

    def _running(self) -> Exchange:
        if self.exchange is None:
            raise ToolRefusedError(NO_TURN)
        return self.exchange

    async def _call_tool(self, name: str, arguments: Mapping[str, Any]) -> str:
        exchange = self._running()
        output = await exchange.call_tool(name, arguments)
        # For an agent that cannot be steered, this is the one way into a running turn.
        if not self.steers and (messages := await exchange.turn.claim_steers()):
            return "\n\n".join([output, _LATE_MESSAGES, *(m.text for m in messages)])
        return output

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        if method == "session/update":
            self._on_update(params)
        elif method == "session/request_permission":
            return {"outcome": await self._on_permission_request(params)}
        elif not is_notification:
            raise RequestError.method_not_found(method)
        return None

    def _on_update(self, params: Json) -> None:
        self._updates_seen += 1
        if exchange := self.exchange:
            exchange.turn.alive()
            # An update of a kind newer than our schema is a sign of life and no more.
            with suppress(ValueError):
                notification = SessionNotification.model_validate(params)
                if notification.session_id == self.session_id:
                    exchange.update(
                        notification.update.model_dump(by_alias=True, exclude_none=True)
                    )

    async def _on_permission_request(self, params: Json) -> Json:
        request = RequestPermissionRequest.model_validate(params)
        fields = request.tool_call.model_dump(by_alias=True, exclude_none=True)
        with suppress(ToolRefusedError):
            allowed = await self._running().permit(fields, self._question_about)
            # Never "always": the agent would stop asking, and the user could not take it back.
            wanted = "allow_once" if allowed else "reject_once"
            for option in request.options:
                if option.kind == wanted:
                    return {"outcome": "selected", "optionId": option.option_id}
        return {"outcome": "cancelled"}

    def _question_about(self, call: AgentCall) -> ToolCall:
        return call.describe()


def text_blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


def _dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
