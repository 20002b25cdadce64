"""The driver suite, on Claude Code, Codex and Gemini CLI."""

import re

import pytest

from tests.agents.script import Run, report
from voice_assistant.testing.suites import DriverSuite


def obey(request):
    """A model that runs the target it was last asked for, reports twice, and stops."""
    asked, called = None, 0
    for item in request.items:
        if targets := re.findall(r"Run make (\w+)", item.text):
            asked, called = f"make {targets[-1]}", 0
        called += item.role == "call"
    steps = [
        Run(asked, escalate=True),
        report("progress", "It ran.", "tell_user"),  # An update reaches Gemini in its answer.
        report("result", f"I tried {asked}.", "tell_user"),
    ]
    return steps[called] if called < len(steps) else "That is all."


class TestAgents(DriverSuite):
    @pytest.fixture
    def driver(self, workspace, agent, model, program):
        """The suite's `workspace` comes first, as it wants to make the folder."""
        program("make")
        model.respond = obey
        return agent.name, agent.drivers[agent.name]
