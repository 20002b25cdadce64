"""A written report for a listener: its brief, and its parts on request. Pure and blocking."""

from voice_assistant.briefing.classifier import prepare
from voice_assistant.briefing.outline import Outline
from voice_assistant.briefing.selection import Brief, brief

__all__ = ["Brief", "Outline", "brief", "prepare"]
