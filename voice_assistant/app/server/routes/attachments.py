"""`/api/sessions/ID/files`: pictures, pastes and kept audio, none of which may run as a page."""

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from host_shim.api import File
from voice_assistant.app.assembly.runtime import Runtime
from voice_assistant.app.server.responses import disposition, json_response, read_body, read_query
from voice_assistant.app.server.routes.sessions import stored, watching
from voice_assistant.events import AudioKept, FileHeld
from voice_assistant.util.limits import MAX_FILE_BYTES

_UNKNOWN = "application/octet-stream"
_INERT = {"image/png", "image/jpeg", "image/gif", "image/webp", "audio/wav"}
_SANDBOX = {"Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'"}


class _Upload(msgspec.Struct):
    name: str


def routes(runtime: Runtime) -> list[BaseRoute]:
    async def hold(request: Request) -> Response:
        name = read_query(request, _Upload).name
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        data = await read_body(request, MAX_FILE_BYTES)
        async with watching(runtime, request) as consumer:
            return json_response(await consumer.hold_file(name, media_type or _UNKNOWN, data), 201)

    async def fetch_or_drop(request: Request) -> Response:
        session = await stored(runtime, request.path_params["id"])
        file = await _logged_file(runtime, session.id, request.path_params["digest"])
        if request.method != "DELETE":
            return _inert_response(file, await runtime.host.archive.fetch(session.id, file.digest))
        async with watching(runtime, request) as consumer:
            await consumer.drop_file(file.digest)
        return Response(status_code=204)

    return [
        Route("/api/sessions/{id}/files", hold, methods=["POST"]),
        Route("/api/sessions/{id}/files/{digest}", fetch_or_drop, methods=["GET", "DELETE"]),
    ]


async def _logged_file(runtime: Runtime, session_id: str, digest: str) -> File:
    for event in reversed(await runtime.host.archive.read(session_id)):
        if isinstance(event.data, FileHeld | AudioKept) and event.data.file.digest == digest:
            return event.data.file
    raise HTTPException(404, f"Session {session_id} has no such file.")


def _inert_response(file: File, data: bytes) -> Response:
    """The logged type is its sender's word, or an import's, so it never becomes a header."""
    media_type = "text/plain" if file.media_type.startswith("text/") else _UNKNOWN
    if file.media_type in _INERT:
        media_type = file.media_type
    shown = disposition("attachment" if media_type == _UNKNOWN else "inline", file.name)
    return Response(data, headers=_SANDBOX | shown, media_type=media_type)
