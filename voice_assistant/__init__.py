"""Voice for durable agent sessions. Importing this loads no model and no audio library."""

from voice_assistant.api.frames import Frame, Notice, Playback, Sentence, Transcript, Transport
from voice_assistant.api.results import Accepted, Rejected
from voice_assistant.api.tools import tool_schemas
from voice_assistant.consumer import Consumer
from voice_assistant.errors import BadInputError, VoiceAssistantError
from voice_assistant.events import Decision
from voice_assistant.plugin import VoicePlugin
from voice_assistant.settings import VoiceSettings

__all__ = [
    "Accepted",
    "BadInputError",
    "Consumer",
    "Decision",
    "Frame",
    "Notice",
    "Playback",
    "Rejected",
    "Sentence",
    "Transcript",
    "Transport",
    "VoiceAssistantError",
    "VoicePlugin",
    "VoiceSettings",
    "tool_schemas",
]
