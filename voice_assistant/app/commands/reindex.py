"""`reindex`: rebuild the search index."""

from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.options import command
from voice_assistant.app.commands.shared.reading import open_reader
from voice_assistant.app.settings import Settings


@command("Store")
async def reindex(settings: Settings) -> None:
    """Rebuild the search index from the logs."""
    async with open_reader(settings) as archive:
        await archive.reindex()
    terminal.show(f"Rebuilt the search index of {settings.store_name}.")
