"""Ready-made transports: WAV files, the local sound card, and a WebSocket."""

from voice_assistant.api.frames import (
    Frame,
    Notice,
    Output,
    Playback,
    Sentence,
    Transcript,
    Transport,
)

__all__ = ["Frame", "Notice", "Output", "Playback", "Sentence", "Transcript", "Transport"]
