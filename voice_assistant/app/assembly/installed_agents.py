"""The agents on this machine, to offer to a user who named none. None is run to find out."""

import shutil
from importlib.util import find_spec

from voice_assistant.app.assembly.adapters import ADAPTERS, missing_adapter
from voice_assistant.app.settings import Settings

TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "opencode": "opencode",
    "dsh": "DeepSeek Harness",
}


def offered_agents(settings: Settings) -> dict[str, Settings]:
    """Each one's name, and the settings that would use it."""
    if settings.offline or "agent" in settings.model_fields_set:
        return {}
    choices = {name: settings.model_copy(update={"agent": name}) for name in TITLES}
    return {name: chosen for name, chosen in choices.items() if _is_installed(chosen)}


def offer_lines(settings: Settings, *, on_page: bool = False) -> list[str]:
    """One line for the terminal, or none."""
    if not (names := offered_agents(settings)):
        return []
    found = ", ".join(f"{TITLES[name]} (--agent {name})" for name in names)
    how = "add its option" + ", or choose it in a new conversation on the page" * on_page
    return [f"Also installed: {found}. To use {'one' if len(names) > 1 else 'it'}, {how}."]


def _is_installed(settings: Settings) -> bool:
    name = settings.agent
    if name == "dsh":  # Its driver runs only the runtime from the extra, never one on PATH.
        return find_spec("deepseek_harness_runtime") is not None
    return bool(shutil.which(name)) or (name in ADAPTERS and not missing_adapter(settings))
