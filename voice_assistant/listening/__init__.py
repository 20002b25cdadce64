"""From sound to words. This module loads no audio or model library."""

from typing import Protocol

SAMPLE_RATE = 16_000
LONGEST_UTTERANCE = 600
"""Seconds."""


class Ear(Protocol):
    """What a listener tells. One utterance is told to its end before the next one starts."""

    def speech_started(self) -> None:
        """Someone began to speak, or pressed the key."""

    def speech_partial(self, text: str) -> None:
        """The words so far, replacing the last partial."""

    async def speech_ended(
        self, text: str, *, hands_free: bool, silence: float = 0.0, audio: bytes = b""
    ) -> None:
        """Called once for each `speech_started`, unless `keep_draft` is. Must return quickly.

        `text` is empty for a cough. `silence` is the seconds since the last speech.
        """

    async def keep_draft(self, text: str) -> None:
        """The utterance was cut off. Its words are to be kept, and not acted on.

        `text` is empty if the user discarded the words, or none could be recognized. They still
        had more to say, so a request that this utterance would have continued must not run.
        """

    def notify(self, code: str, message: str) -> None:
        """Something went wrong. A lasting fault is told once."""
