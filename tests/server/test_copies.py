"""No "always" and no looser mode arrives with an import or a fork."""

import msgspec
import pytest

from host_shim import AgentOptions, open_archive
from host_shim.api import Event
from host_shim.modes import strictness
from tests.server.rig import start
from voice_assistant.events import AgentBinding, OptionChosen
from voice_assistant.log.copies import after_fork, after_import
from voice_assistant.log.state import State
from voice_assistant.tasks.agent_pool import _trusted
from voice_assistant.testing import until


async def choose(service, session, mode):
    chosen = {"option": "permission_mode", "value": mode}
    assert (await service.ask("POST", f"/api/sessions/{session}/options", json=chosen)).is_success


async def test_an_import_brings_neither_its_always_nor_its_allow(tmp_path):
    (tmp_path / "a").mkdir()
    async with start(tmp_path / "a") as service:
        client = await service.connect(session="s", audio=0)
        await client.type("Run make release.")
        asked = (await client.event("approval-requested"))["approvalId"]
        await client.event("utterance-start", kind="prompt")
        await client.send("approval", id=asked, answer="always")
        await client.event("task-observation", status="completed")
        await choose(service, "s", "allow")
        export = (await service.get("/api/sessions/s/export")).content
    (tmp_path / "b").mkdir()
    async with start(tmp_path / "b") as service:
        assert (await service.ask("POST", "/api/import", content=export)).status_code == 201
        client = await service.connect(session="s", audio=0)
        await client.type("Run make release.")
        await until(lambda: len(client.events("utterance-start", kind="prompt")) == 2)
    # The command, like any program, imports through the archive.
    async with open_archive(tmp_path / "c.db") as archive:
        await archive.restore(export.splitlines())
        events = await archive.read("s")
    assert len(events) == msgspec.json.decode(export.splitlines()[0])["events"] + 2
    assert [event.type for event in events[-2:]] == ["voice/approvals-revoked", "voice/mode-reset"]


async def test_a_fork_from_before_read_only_stays_read_only(service):
    client = await service.connect(session="s", audio=0)
    await choose(service, "s", "allow")
    through = len(await service.log("s")) - 1
    await choose(service, "s", "read-only")
    fork = (await service.ask("POST", "/api/sessions/s/fork", json={"through": through})).json()
    client = await service.connect(session=fork["id"], audio=0)
    await client.type("Run make release.")
    await client.event("task-observation", status="completed")
    assert not (service.workspace / "dist").exists() and not client.events("approval-requested")


def claude(mode):
    return AgentOptions("/project", "claude", permission_mode=mode)


def log(*payloads):
    return [Event(each.event_type, seq, 0, each) for seq, each in enumerate(payloads)]


def chosen(mode, setting):
    return [OptionChosen("claude", "permission_mode", mode, setting)] if mode else []


def mode_after(payloads, setting):
    return State.replay(log(*payloads)).choices(claude(setting)).get("permission_mode", setting)


@pytest.mark.parametrize(
    ("setting", "brought", "kept"),
    [(None, "plan", "plan"), ("read-only", "ask", "read-only"), ("ask", "unheard-of", "ask")],
)
def test_an_import_keeps_only_a_stricter_mode(setting, brought, kept):
    past = chosen(brought, setting)
    added = after_import(State.replay(log(*past)), strictness)
    assert mode_after([*past, *added], setting) == kept


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [  # Each is a setting, and a choice in its place.
        ((None, "allow"), (None, "allow"), "allow"),
        ((None, "plan"), (None, "allow"), "plan"),
        ((None, None), (None, "acceptEdits"), "acceptEdits"),
        ((None, None), (None, "allow"), None),
        (("ask", "allow"), ("ask", "ask"), "ask"),
        (("read-only", None), ("allow", None), "read-only"),
        ((None, None), ("allow", None), "ask"),
    ],
)
def test_a_fork_takes_the_stricter_mode(then, now, expected):
    past = [AgentBinding("work", claude(then[0]), True), *chosen(then[1], then[0])]
    states = (State.replay(log(*each)) for each in (past, [*past, *chosen(now[1], now[0])]))
    added = after_fork(log(*past), *states, claude(now[0]), strictness)
    assert mode_after([*past, *added], now[0]) == expected


def test_a_waiting_task_brings_neither_a_loose_mode_nor_a_command_line():
    named = AgentOptions("/project")
    assert _trusted(claude("allow"), named) == claude("ask")
    assert _trusted(AgentOptions("/project", "acp:some-program"), named) == named
