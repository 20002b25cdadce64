"""`import`: store what `export` printed."""

from typing import Annotated

import anyio
import msgspec
import typer

from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.options import Json, command
from voice_assistant.app.commands.shared.reading import open_reader, show_session
from voice_assistant.app.settings import Settings
from voice_assistant.errors import BadInputError


@command("Store")
async def import_(
    settings: Settings,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="An export, or - for standard input.")
    ],
    as_json: Json = False,
) -> None:
    """Store an exported session: all of it, or nothing."""
    lines = await anyio.to_thread.run_sync(_read, file, abandon_on_cancel=True)
    async with open_reader(settings) as archive:
        info = await archive.restore(lines)
    if as_json:
        terminal.show_json(msgspec.json.encode(info))
    else:
        show_session(info, "imported")


def _read(file: str) -> list[bytes]:
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as source:
            return source.readlines()
    except OSError as error:
        raise BadInputError(f"Cannot read {file}: {error.strerror}.") from None
