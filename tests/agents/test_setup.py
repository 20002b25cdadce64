"""The real agents through the command, as a model, and when they are not set up for us."""

import json
import logging

import pytest

from tests.agents.script import Run, Write, report
from voice_assistant.app import cli


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


@pytest.fixture
def ask(agent, tmp_path, monkeypatch, capfd):
    """`voice-assistant ask` with this agent: its exit code, and what it wrote to each stream."""
    monkeypatch.setenv("PATH", str(agent.path))
    monkeypatch.setattr(logging.root, "handlers", [])
    where = ("--workspace", str(agent.workspace), "--data-dir", str(tmp_path / "data"))

    def ask(*arguments):
        code = cli.run(["ask", "--agent", agent.name, *where, *arguments])
        return code, *capfd.readouterr()

    yield ask
    logging.captureWarnings(False)


def test_the_agent_works_and_is_also_the_model(agent, model, ask):
    def respond(request):
        if "<realtime_delegation>" in request.text:
            steps = [report("result", "All 41 tests pass in the slow suite."), "Done."]
            return steps[len(request.texts("call"))]
        as_model.append(request)
        if not request.texts("call") and len(as_model) == 1:
            return Run("touch ran", escalate=True)  # A model may call what it was not offered.
        if "All 41 tests" in request.text:
            return "In the slow suite, all 41 tests pass."
        return json.dumps({"action": "delegate", "instruction": "Run the slow suite."})

    as_model, model.respond = [], respond
    patient = ("--routing-timeout", "60", "--rewrite-timeout", "60")
    code, out, err = ask("Run the slow suite.", "--model", "agent", *patient)
    assert code == 0, err
    assert "In the slow suite, all 41 tests pass." in out
    assert "Default permission mode: without asking, the agent may" in err
    assert "Run the slow suite." in as_model[0].text and "All 41" not in as_model[0].text
    assert not (agent.workspace / "ran").exists()
    # Codex keeps tools that no setting removes. Its sandbox and our refusals hold them.
    offered = {tool for request in as_model for tool in request.tools}
    assert "exec_command" not in offered if agent.name == "codex" else not offered
    # Under its default mode, Codex has a second model review what is not marked read-only.
    assert not [each for each in model.side_requests if "outcome" in str(each.body.get("text"))]


def test_a_wrong_mode_is_refused_at_startup(model, ask, tmp_path):
    code, out, err = ask("Run the tests.", "--permission-mode", "alow")
    assert (code, out, model.requests) == (2, "", [])
    assert "--permission-mode" in err and "'alow'" in err and "ask, allow" in err
    assert not (tmp_path / "data").exists()


@only("codex")
def test_a_refusal_that_stops_the_agent_is_no_failure(agent, model, ask):
    model.queue(Write(agent.workspace / "notes.txt", "hi\n"))
    code, out, err = ask("Write the notes.", "--permission-mode", "read-only")
    assert code == 0, err
    assert "read-only" in out and "notes.txt" in out and "What should I do instead?" in out
    assert "Permission mode read-only: without asking, the agent may read;" in err


@only("gemini")
async def test_a_folder_that_gemini_does_not_trust_is_told_of_and_stays_so(agent, model):
    del agent.variables["GEMINI_CLI_TRUST_WORKSPACE"]
    agent.write_launcher()
    model.respond = "Done."
    async with agent.open(permission_mode="ask") as rig:
        await rig.complete("Look around.")
        await rig.complete("Look again.")
    [(kind, detail)] = rig.reports
    assert kind == "warning" and "run gemini in it" in detail
    assert "mcp_hostshim_tell_user" not in model.requests[-1].tools
    assert not (agent.home / ".gemini/trustedFolders.json").exists()


@only("codex")
async def test_codex_takes_a_key_or_says_how_to_log_in(agent, model):
    """Its own provider, unlike one from its settings, wants a login."""
    config = agent.home / ".codex/config.toml"
    own = f'openai_base_url = "{model.url}/v1"'
    config.write_text(config.read_text().replace('model_provider = "scripted"', own))
    del agent.variables["OPENAI_API_KEY"]
    agent.write_launcher()
    async with agent.open() as rig:
        end = await rig.run("Hello.")
    assert end.cause.startswith("Authentication required. To log in, run: /")
    assert end.cause.endswith("/codex-acp cli login")

    model.queue("Hello to you.")
    async with agent.open(env={"OPENAI_API_KEY": "dummy"}) as rig:
        await rig.complete("Hello.")
    assert rig.said == ["Hello to you."]
    assert "dummy" in (agent.home / ".codex/auth.json").read_text()


@only("claude", "gemini")
async def test_with_no_key_it_says_how_to_log_in(agent):
    del agent.variables[{"claude": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY"}[agent.name]]
    agent.write_launcher()
    async with agent.open() as rig:
        assert f"/{agent.name}" in (await rig.run("Hello.")).cause.partition("To log in, run: ")[2]
