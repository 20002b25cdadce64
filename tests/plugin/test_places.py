"""Routing across projects and earlier conversations."""

import json
import shutil

import pytest

from host_shim import AgentOptions
from tests.model_server import ModelServer
from tests.plugin.test_many_tasks import EMBEDDER
from voice_assistant.models import ModelRouter, build_model
from voice_assistant.routing.local import LocalRouter

MONTHS = 120 * 24 * 3600


@pytest.fixture
async def projects(rig, tmp_path):
    root = tmp_path / "code"
    for name in ("home", "web-shop", "ledger"):
        (root / name).mkdir(parents=True)
    await rig.start(
        options=AgentOptions(str(root / "home"), "puppet"),
        project_root=[root],
        parts={"local_router": LocalRouter(EMBEDDER)},
    )
    await rig.attach()
    return root


@pytest.fixture
async def model(rig, projects):
    with ModelServer() as server:
        client = build_model("openai:scripted", base_url=server.openai_url, api_key="none")

        async def use():
            await rig.restart(parts={"router": ModelRouter(client)})
            await rig.attach("today")

        server.use = use
        yield server
        await client.client.close()


async def work(rig, request, result):
    """The id of the task session that did it."""
    await rig.speak(request)
    [agent] = [puppet for puppet in rig.puppets if puppet.turn]
    await agent.finish(result)
    await rig.clock.advance(5)
    return agent.context.session.id


async def bury(rig):
    """Months pass, and other conversations come after."""
    await rig.detach()
    await rig.clock.advance(MONTHS)
    for number in range(6):
        await rig.attach(f"later-{number}")
        await work(rig, f"Fix bug {number}.", "Fixed.")
        await rig.detach()
    await rig.attach("today")


@pytest.mark.parametrize(
    ("said", "folder", "request_"),
    [
        ("In the web shop project, run the tests.", "web-shop", "run the tests."),
        ("Fix the login bug in Webshop.", "web-shop", "Fix the login bug."),
        ("Ledger, run the linter.", "ledger", "run the linter."),
        ("Add a ledger entry for March.", "home", "Add a ledger entry for March."),
    ],
)
async def test_new_work_lands_in_the_project_it_names(rig, projects, said, folder, request_):
    await rig.speak(said)
    assert rig.agent.context.cwd == str(projects / folder)
    assert rig.received[0].plain == request_


async def test_a_follow_up_goes_to_the_last_speaker_and_other_work_by_content(rig, projects):
    shop = await work(rig, "In the web shop project, list the broken links.", "Found 4.")
    ledger = await work(rig, "In the ledger project, find unpaid invoices.", "Found 2.")
    assert await work(rig, "And add those to the list too.", "Added.") == ledger
    assert await work(rig, "Fix the broken links.", "Fixed.") == shop
    assert await work(rig, "Run the tests.", "Passed.") not in (shop, ledger)


async def test_a_conversation_from_months_ago_is_found_and_has_its_history(rig, projects):
    old = await work(
        rig, "In the ledger project, pick a rounding rule.", "We use banker's rounding."
    )
    await bury(rig)
    await rig.speak("What did we decide about rounding a few months ago?")
    session = rig.agent.context.session
    assert (session.id, rig.agent.context.cwd) == (old, str(projects / "ledger"))
    assert "banker's rounding" in rig.agent.context.earlier_talk()
    await rig.agent.finish("It was banker's rounding.")
    assert rig.speaker.heard[-1] == "It was banker's rounding."


@pytest.mark.parametrize(
    "said",
    [
        "In the zeppelin project, run the tests.",
        "Do you remember when we discussed the zeppelin?",
    ],
)
async def test_an_unknown_place_gets_a_question_and_creates_nothing(rig, projects, said):
    await rig.speak(said)
    assert "?" in " ".join(rig.speaker.heard)
    assert [info.id for info in await rig.store.sessions()] == ["talk"]


async def test_the_answer_to_which_project_carries_the_request_there(rig, projects):
    await rig.speak("In the zeppelin project, run the tests.")
    await rig.speak("The ledger.")
    assert (rig.agent.context.cwd, rig.received[0].plain) == (
        str(projects / "ledger"),
        "run the tests.",
    )


async def test_a_link_out_of_the_roots_is_no_project(rig, projects, tmp_path):
    (tmp_path / "secret").mkdir()
    (projects / "vault").symlink_to(tmp_path / "secret")
    await rig.speak("In the vault project, run the tests.")
    assert not rig.puppets


async def test_a_folder_that_goes_while_the_request_is_held_is_refused(rig, projects, clock):
    await rig.speak("In the ledger project, run the tests.", hands_free=True)
    shutil.rmtree(projects / "ledger")
    await clock.advance(2)
    assert (rig.puppets, rig.speaker.heard[-1]) == (
        [],
        "That project or conversation is no longer there.",
    )


@pytest.mark.parametrize("place", [{"project": "/etc"}, {"project": "../x"}, {"session": "talk"}])
async def test_a_place_that_a_model_invents_gets_a_question(rig, model, place):
    await model.use()
    model.queue(json.dumps({"action": "delegate", "instruction": "Run the tests.", **place}))
    assert (await rig.type("Run the tests there.")).action == "clarify"
    assert not rig.puppets


async def test_a_model_searches_once_and_reads_once(rig, model):
    one = await work(rig, "In the ledger project, pick a rounding rule.", "Banker's rounding.")
    two = await work(rig, "In the web shop project, fix the rounding of prices.", "Now half up.")
    await bury(rig)
    await model.use()
    search = json.dumps({"action": "search", "words": "rounding"})
    read = json.dumps({"action": "read", "sessions": [one, two]})
    model.queue(
        search, read, json.dumps({"action": "delegate", "instruction": "Why?", "session": two})
    )
    routed = await rig.type("Why did we go for half up?")
    found = json.loads(model.requests[2].last_text)["found"]
    assert {each["session"]: "half up" in each["ending"] for each in found} == {
        one: False,
        two: True,
    }
    assert (rig.agent.context.session.id, routed.usage.output_tokens) == (two, 21)

    await rig.agent.finish("Customers expect it.")
    model.queue(search, search)
    assert "a look-up that it cannot have" in (await rig.type("Run the tests.")).reason


async def test_a_session_at_work_for_another_conversation_is_left_alone(rig, projects):
    await work(rig, "In the ledger project, find unpaid invoices.", "Found 2.")
    await rig.speak("And remind them too.")
    await rig.attach("other")
    await rig.speak("Email the unpaid invoices.")
    assert rig.speaker.heard[-1] == "That conversation is at work on another task."
