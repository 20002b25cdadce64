"""The agent is started when the user begins to speak."""

from contextlib import asynccontextmanager

import anyio
import pytest

from host_shim.api import AgentOffer, Choice, HostError


async def cough(rig, times=1):
    for _ in range(times):
        await rig.speak("")


async def task_sessions(rig):
    return [info.id for info in await rig.host.archive.children("talk")]


@pytest.mark.parametrize("policy", ["continuous", "isolated"])
async def test_each_request_goes_to_the_agent_that_its_first_sound_started(rig, policy):
    await rig.start(session_policy=policy)
    await rig.attach()
    for done, request in enumerate(("Run the tests.", "Run the linter.")):
        rig.voice.speech_started()
        await rig.settle()
        started = list(rig.puppets)
        assert list(started[-1].context.tools) == ["send_voice_message"]
        assert len(rig.received) == done
        await rig.end_speech(request)
        await rig.agent.finish(f"That makes {done + 1}.")
        assert (rig.puppets, rig.speaker.heard[-1]) == (started, f"That makes {done + 1}.")
        assert not rig.agent.context.tools
    assert len(rig.puppets) == (1 if policy == "continuous" else 2)


@pytest.mark.parametrize("policy", ["continuous", "isolated"])
async def test_noise_leaves_one_idle_agent_and_one_session_for_the_next_task(rig, clock, policy):
    await rig.start(session_policy=policy)
    await rig.attach()
    before = await rig.host.archive.recent(10)
    await cough(rig, 5)
    assert len(rig.puppets) == 1
    await clock.advance(601)
    assert await rig.plugin.stop_idle_agents() == 0
    await cough(rig)
    assert await rig.plugin.stop_idle_agents() == 1
    await rig.restart(crash=True)
    await rig.attach()
    await cough(rig)
    assert (await rig.log(), await rig.host.archive.recent(10)) == ([], before)
    [spare] = await task_sessions(rig)
    await rig.speak("Run the tests.")
    assert (await task_sessions(rig), rig.state.focus.session_id) == ([spare], spare)


async def test_nothing_more_is_started_for_words_about_the_one_running_task(rig):
    await rig.attach()
    await rig.type("Run the tests.")
    await cough(rig)
    assert (len(rig.puppets), len(await task_sessions(rig))) == (1, 1)
    await rig.agent.finish("They pass.")
    assert rig.speaker.heard[-1] == "They pass."


async def test_an_agent_that_would_be_stopped_at_once_is_not_started(rig):
    await rig.start(idle_timeout=0)
    await rig.attach()
    await cough(rig)
    assert (rig.puppets, await task_sessions(rig)) == ([], [])


async def test_a_task_that_waited_through_a_restart_gets_its_agent_back(rig):
    await rig.attach()
    await rig.type("Run the tests.")
    await rig.agent.report("question", "Which ones?")
    await rig.agent.finish()
    await rig.restart()
    await rig.attach()
    rig.voice.speech_started()
    await rig.settle()
    assert [each.context.session.id for each in rig.puppets] == await task_sessions(rig) * 2
    await rig.end_speech("All of them.")
    await rig.agent.finish("They pass.")
    assert (len(rig.puppets), rig.speaker.heard[-1]) == (2, "They pass.")


async def test_a_changed_option_starts_the_agent_again(rig):
    await rig.attach()
    await cough(rig)
    await rig.agent.context.offer(AgentOffer((Choice("model", "a", {"a": "A", "b": "B"}),)))
    await rig.voice.choose("model", "b")
    await cough(rig, 2)
    assert (len(rig.puppets), rig.agent.context.options.model) == (2, "b")


async def test_a_speech_shell_waits_for_words_before_it_writes_to_an_empty_log(rig):
    await rig.start(mode="speech-shell")
    await rig.attach()
    await cough(rig)
    assert not rig.puppets
    rig.voice.speech_started()
    rig.voice.speech_partial("Run the")
    await rig.settle()
    assert not rig.agent.context.tools
    await rig.end_speech("Run the tests.")
    assert (len(rig.puppets), len(rig.received)) == (1, 1)


@pytest.mark.parametrize("part", ["driver", "host"])
async def test_a_failure_to_start_is_told_only_to_a_request(rig, part):
    def fail(*_):
        raise HostError("You are logged out.")

    await rig.start(drivers={"puppet": fail})
    await rig.attach()
    if part == "host":
        rig.host.agent = fail
    await cough(rig, 2)
    assert (rig.speaker.heard, rig.speaker.notices, await rig.log()) == ([], [], [])
    await rig.speak("Run the tests.")
    assert "You are logged out." in " ".join(rig.speaker.heard)


async def test_an_agent_that_never_starts_delays_no_answer(rig):
    @asynccontextmanager
    async def hang(_):
        yield await anyio.sleep_forever()

    await rig.start(drivers={"puppet": hang})
    await rig.attach()
    await rig.speak("Run the tests.")
    await rig.speak("Status.")
    assert [each["action"] for each in await rig.log("voice/routed")] == ["delegate", "status"]
    assert len(rig.speaker.heard) >= 2


@pytest.mark.parametrize("then", ["request", "close"])
async def test_a_slow_session_holds_up_nothing_and_is_not_left_open(rig, then):
    await rig.attach()
    opened, open_session, go = [], rig.host.open_session, anyio.Event()

    async def slowly(*arguments, **options):
        opened.append(await open_session(*arguments, **options))
        if len(opened) == 1:
            await go.wait()
        return opened[-1]

    rig.host.open_session = slowly
    await rig.speak("Status.")
    assert rig.speaker.heard
    if then == "close":
        await rig.plugin.close("talk")
        assert opened[0].lost
        return
    await rig.speak("Run the tests.")
    go.set()
    await rig.agent.finish("They pass.")
    assert (len(rig.puppets), rig.speaker.heard[-1]) == (1, "They pass.")
