"""Test a program that embeds the plugin, with no model, sound or real time.

The conformance suites, which need pytest, are in `voice_assistant.testing.suites`.
"""

from voice_assistant.testing.agent import Fail, Report, ScriptedAgent
from voice_assistant.testing.clock import VirtualClock, until
from voice_assistant.testing.transport import RecordingTransport, SilentVoice

__all__ = [
    "Fail",
    "RecordingTransport",
    "Report",
    "ScriptedAgent",
    "SilentVoice",
    "VirtualClock",
    "until",
]
