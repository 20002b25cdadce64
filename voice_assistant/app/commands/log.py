"""`log`: one session, read without owning it."""

from typing import Annotated

import msgspec
import typer

from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.arguments import session_argument
from voice_assistant.app.commands.shared.options import Json, command
from voice_assistant.app.commands.shared.reading import open_reader
from voice_assistant.app.console.transcript import Transcript
from voice_assistant.app.settings import Settings


@command("Store")
async def log(
    settings: Settings,
    session: Annotated[str, typer.Argument(metavar="ID", help="A conversation or task session.")],
    as_json: Json = False,
) -> None:
    """Show what was said and done in a session."""
    async with open_reader(settings) as archive:
        events = await archive.read(session_argument(session))
    if as_json:
        for event in events:
            terminal.show_json(msgspec.json.encode(event))
        return
    transcript = Transcript(settings.language, history=True)
    for event in events:
        transcript.add(event)
    transcript.show_unheard()
