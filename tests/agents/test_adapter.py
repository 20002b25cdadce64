"""Claude's real adapter in the data folder, on a machine whose own Node is too old for it."""

import os
import subprocess

import pytest

from tests.agents.installs import TOOLS
from tests.agents.script import Run
from tests.machine import Machine
from tests.server.rig import COMMAND
from voice_assistant.app.assembly.adapters import ADAPTERS
from voice_assistant.routing.embedder import MiniLM


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_it_runs_on_its_own_node_and_the_project_keeps_the_system_s(agent, model, monkeypatch):
    machine, data = Machine(agent.folder, monkeypatch), agent.folder / "data"
    machine.add_node(20)
    (data / "adapters").mkdir(parents=True)
    (data / f"adapters/claude-agent-acp-{ADAPTERS['claude'].version}").symlink_to(TOOLS)
    MiniLM().load()  # The command reaches no network, so it could not download this.
    env = os.environ | {k: str(v) for k, v in agent.variables.items() if k != "PATH"}
    model.queue(Run("node --version"), "That is the version.")
    options = ["--agent", "claude", "--permission-mode", "allow", "--data-dir", data]
    ran = subprocess.run(
        [*COMMAND, "ask", "Find out which Node we use.", *options, "--workspace", agent.workspace],
        env=env,
        capture_output=True,
        text=True,
    )
    assert "That is the version." in ran.stdout, ran.stderr
    assert "v20.1.0" in model.requests[-1].texts("result")[-1]
    assert machine.calls("node") == ["node --version"]
