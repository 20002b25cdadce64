"""What the `/api` routes answer with."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from host_shim.api import UnknownSessionError
from voice_assistant.errors import BadInputError


def json_response(body: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(body), status, media_type="application/json")


async def error_response(_: Request, error: Exception) -> Response:
    statuses = {UnknownSessionError: 404, BadInputError: 400}
    status = next((code for kind, code in statuses.items() if isinstance(error, kind)), 503)
    return json_response({"error": str(error)}, status)
