"""`gc`: stop idle agents."""

from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.options import command
from voice_assistant.app.discovery.client import find_services
from voice_assistant.app.settings import Settings


@command("Service")
async def gc(settings: Settings) -> None:
    """Stop the service's idle agents. Nothing is deleted, and a message revives them."""
    services = await find_services(settings)
    if not services:
        terminal.note(f"No service is running on the data in {settings.data_dir}.")
    answers = [await service.call("POST", "/api/gc", slow=True) for service in services]
    stopped = sum(answer["stopped"] for answer in answers)
    terminal.show(f"Stopped {stopped} idle agent{'' if stopped == 1 else 's'}.")
