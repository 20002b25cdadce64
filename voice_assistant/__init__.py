"""Voice for durable agent sessions. Importing this loads no model and no audio library."""

from voice_assistant.consumer import Consumer
from voice_assistant.errors import BadInputError, VoiceAssistantError
from voice_assistant.events import Decision
from voice_assistant.plugin import VoicePlugin
from voice_assistant.results import Accepted, Rejected
from voice_assistant.settings import VoiceSettings
from voice_assistant.tools import tool_schemas
from voice_assistant.transports import Frame, Notice, Playback, Sentence, Transcript, Transport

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
