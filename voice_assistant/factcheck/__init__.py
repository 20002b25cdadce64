"""Checks a rewrite against its report, sentence by sentence, without a model."""

from voice_assistant.factcheck.check import FactCheck

__all__ = ["FactCheck"]
