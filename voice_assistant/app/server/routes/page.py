"""`/` and `/static/`: the web page's files."""

import mimetypes
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

_WEB = Path(__file__).parents[2] / "web"


def routes() -> list[BaseRoute]:
    # The registry of some Windows machines calls scripts plain text, which browsers refuse.
    mimetypes.add_type("text/javascript", ".js")

    async def index(_: Request) -> Response:
        return FileResponse(_WEB / "index.html")

    return [Route("/", index), Mount("/static", StaticFiles(directory=_WEB, check_dir=False))]
