"""Finding agents and installing adapters, with a PATH and a home that hold only stand-ins."""

import re
import shlex
import subprocess
from importlib.util import find_spec

import anyio
import pytest

from tests.machine import Machine
from tests.server.rig import ROOT
from voice_assistant.app import terminal
from voice_assistant.app.assembly import adapters, installed_agents
from voice_assistant.app.assembly.installed_agents import offer_lines, offered_agents
from voice_assistant.app.settings import Settings, config_file
from voice_assistant.errors import VoiceAssistantError
from voice_assistant.testing import until

CLAUDE, CODEX = (adapters.ADAPTERS[name].package for name in ("claude", "codex"))


@pytest.fixture
def machine(tmp_path, monkeypatch, workspace):
    monkeypatch.setattr(installed_agents, "find_spec", lambda _: None)
    machine = Machine(tmp_path, monkeypatch)
    yield machine
    assert not machine.calls("agent")


@pytest.fixture
def user(monkeypatch):
    """Someone at a terminal, who gives the answers in the list that this returns."""
    answers = []

    async def prompt(question):
        assert "Install @agentclientprotocol/" in question
        return answers.pop(0)

    monkeypatch.setattr(terminal, "is_interactive", lambda: True)
    monkeypatch.setattr(terminal, "prompt", prompt)
    yield answers
    assert not answers


def test_what_is_installed_is_offered_and_not_run(machine, monkeypatch):
    assert offer_lines(Settings()) == []
    machine.add_agents("claude", "codex-acp", "gemini", "opencode", "dsh")
    assert list(offered_agents(Settings())) == ["claude", "codex", "gemini", "opencode"]
    pytest.importorskip("deepseek_harness_runtime")
    monkeypatch.setattr(installed_agents, "find_spec", find_spec)
    assert "dsh" in offered_agents(Settings())


def test_nothing_is_offered_offline_or_once_an_agent_is_named(machine, monkeypatch):
    machine.add_agents("claude")
    assert "Claude Code (--agent claude)" in offer_lines(Settings())[0]
    assert offer_lines(Settings(offline=True)) == offer_lines(Settings(agent="commands")) == []
    config_file().parent.mkdir(parents=True)
    config_file().write_text('agent = "commands"')
    assert offer_lines(Settings()) == []


def test_ask_offers_an_agent_only_at_a_terminal_and_keeps_its_own(machine, run, request):
    machine.add_agents("gemini")
    assert "gemini" not in run("ask", "Status.").err
    request.getfixturevalue("user")
    told = run("ask", "Status.").err
    assert "Agent: commands" in told
    assert "Gemini CLI (--agent gemini)" in told


@pytest.mark.parametrize(
    ("agent", "node", "packages"),
    [("claude", 20, [CLAUDE, "node@22.24.0"]), ("claude", 22, [CLAUDE]), ("codex", 20, [CODEX])],
)
async def test_a_yes_installs_the_pinned_adapter_once(machine, user, agent, node, packages):
    machine.add_node(node)
    user.append("Y")
    for _ in range(2):
        await adapters.ask_to_install(Settings(agent=agent))
    [call] = machine.calls("npm")
    assert [word for word in call.split() if "@" in word] == packages
    assert all(package in (ROOT / ".ci/run").read_text() for package in packages)
    assert list(offered_agents(Settings())) == [agent]


@pytest.mark.parametrize("command", [["ask", "Hi."], ["serve", "--port", "0"]])
@pytest.mark.parametrize("answer", [None, ""], ids=["no terminal", "just Enter"])
def test_without_a_yes_one_line_gives_a_command_that_works(machine, run, request, command, answer):
    machine.add_node(20)
    if answer is not None:
        request.getfixturevalue("user").append(answer)
    ran = run(*command, "--agent", "claude")
    ran.refused(1, f"{CLAUDE} node@22.24.0")
    assert not machine.calls("npm")
    subprocess.run(shlex.split(re.search("npm install .*", ran.err)[0]), check=True)
    assert not adapters.missing_adapter(Settings(agent="claude"))


def test_offline_asks_nothing_and_installs_nothing(machine, run, user):
    machine.add_node(20)
    run("ask", "Hi.", "--agent", "claude", "--offline").refused(2, "offline is on")
    assert not machine.calls("npm")


@pytest.mark.parametrize(
    ("npm", "cause"),
    [
        ('mkdir "$3/node_modules"; echo No space left >&2; exit 1', "No space left"),
        ("exit 0", "ignore-scripts"),
        (None, "needs npm"),
    ],
)
async def test_a_failed_install_names_its_cause_and_leaves_nothing(machine, npm, cause):
    if npm:
        machine.add("npm", npm)
    with pytest.raises(VoiceAssistantError, match=cause):
        await adapters.install(settings := Settings(agent="claude"))
    assert not list((settings.data_dir / "adapters").iterdir())


async def test_an_interrupted_install_leaves_nothing(machine):
    machine.add("npm", "sleep 600")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(adapters.install, settings := Settings(agent="codex"))
        await until(lambda: machine.calls("npm"))
        tasks.cancel_scope.cancel()
    assert not list((settings.data_dir / "adapters").iterdir())
