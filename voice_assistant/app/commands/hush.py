"""`hush`: silence the service."""

from voice_assistant.app.commands.shared.options import command
from voice_assistant.app.discovery.client import find_services
from voice_assistant.app.settings import Settings
from voice_assistant.errors import VoiceAssistantError


@command("Service")
async def hush(settings: Settings) -> None:
    """Silence the running service. Its tasks go on."""
    services = await find_services(settings)
    if not services:
        raise VoiceAssistantError(f"No service is running on the data in {settings.data_dir}.")
    for service in services:
        await service.call("POST", "/api/hush")
