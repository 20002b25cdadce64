"""`/api/sessions`: reading the store."""

from pathlib import Path

import anyio.to_thread
import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from host_shim.api import Event
from voice_assistant.app.runtime import Runtime
from voice_assistant.app.server.responses import json_response
from voice_assistant.errors import BadInputError


def routes(runtime: Runtime) -> list[BaseRoute]:
    store, workspace = runtime.host.store, runtime.settings.workspace.resolve()

    async def sessions(_: Request) -> Response:
        stored = await store.sessions()
        ours = [info for info in stored if Path(info.workspace) == workspace and not info.parent]
        return json_response({"sessions": ours})

    async def events(request: Request) -> Response:
        try:
            after = int(request.query_params.get("after", -1))
        except ValueError:
            raise BadInputError("`after` must be a whole number.") from None
        rows = await store.read(request.path_params["id"])

        def respond() -> Response:
            found = [
                Event(kind, seq, time, msgspec.Raw(data), bool(ignorable))
                for kind, seq, time, data, ignorable in rows
                if seq > after
            ]
            return json_response({"events": found})

        return await anyio.to_thread.run_sync(respond)

    return [Route("/api/sessions", sessions), Route("/api/sessions/{id}/events", events)]
