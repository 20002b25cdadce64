"""`export`: one session, as a file that `import` reads."""

from typing import Annotated

import typer

from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.arguments import session_argument
from voice_assistant.app.commands.shared.options import command
from voice_assistant.app.commands.shared.reading import open_reader
from voice_assistant.app.settings import Settings


@command("Store")
async def export(
    settings: Settings,
    session: Annotated[str, typer.Argument(metavar="ID", help="A conversation or task session.")],
    _: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Print a session with its task sessions and files, as JSON Lines."""
    async with open_reader(settings) as archive:
        lines = await archive.export(session_argument(session))
    for line in lines:
        terminal.show_json(line.rstrip())
