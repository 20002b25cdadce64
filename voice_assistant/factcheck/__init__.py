"""Checks a rewrite against its report, sentence by sentence."""

from voice_assistant.factcheck.check import FactCheck
from voice_assistant.factcheck.judge import Judge

__all__ = ["FactCheck", "Judge"]
