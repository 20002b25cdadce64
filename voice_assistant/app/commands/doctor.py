"""`doctor`: check the set-up for real."""

import time

import msgspec

from host_shim.api import HostError
from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.options import Json, command
from voice_assistant.app.settings import Settings
from voice_assistant.errors import VoiceAssistantError


@command("Place", "Agent", "Models", "Speech")
async def doctor(settings: Settings, as_json: Json = False) -> int:
    """Try each part for real, and name the fix for any that fails."""
    from voice_assistant.app.commands.shared.checks import CHECKS

    healthy = True
    for check in CHECKS:
        began, fix = time.monotonic(), None
        try:
            detail = await check.run(settings)
        except (VoiceAssistantError, HostError, OSError) as error:
            detail, fix, healthy = str(error), check.fix(settings), False
        if as_json:
            seconds = round(time.monotonic() - began, 2)
            found = {"check": check.name.lower(), "ok": not fix, "detail": detail, "fix": fix}
            terminal.show_json(msgspec.json.encode(found | {"seconds": seconds}))
        else:
            label = f"{'FAIL' if fix else 'ok':<5} {check.name:<10} "
            text = terminal.one_line(detail) + (f"\nFix: {fix}" if fix else "")
            terminal.show(text, label=label, colour="red" if fix else "green")
    return 0 if healthy else 1
