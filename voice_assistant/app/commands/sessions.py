"""`sessions`: what the store holds."""

import sys
from typing import Annotated

import msgspec
import typer

from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.options import Json, command
from voice_assistant.app.commands.shared.reading import conversations, open_reader, show_session
from voice_assistant.app.settings import Settings


@command("Store")
async def sessions(
    settings: Settings,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only the N most recent.")
    ] = None,
    starred: Annotated[bool, typer.Option("--starred", metavar="", help="Only starred.")] = False,
    as_json: Json = False,
) -> None:
    """List the conversations, the most recent first."""
    async with open_reader(settings) as archive:
        listed = await conversations(archive, limit or sys.maxsize, starred=starred)
        for info in listed:
            # One with no title was opened for a request that never came.
            children = [each for each in await archive.children(info.id) if each.title]
            if as_json:
                for each in (info, *children):
                    terminal.show_json(msgspec.json.encode(each))
            elif children:
                show_session(info, f"tasks in {', '.join(each.id for each in children)}")
            else:
                show_session(info)
    if not listed and not as_json:
        terminal.note(f"There are no {'starred ' * starred}conversations in {settings.store_name}.")
