"""The frames and their order, for a client that behaves."""

import asyncio
import io
import json
import sys
import wave

import pytest

from tests.server.rig import ROOT, Client
from tests.speech import hear
from voice_assistant.testing.clock import until

LONG = "The build went through " + ", and then ".join(["every one of the steps"] * 6) + "."


async def test_a_typed_request_is_heard_to_its_result_in_order(service):
    client = await service.connect()
    assert client.frames[0] == {
        "type": "ready",
        "protocol": 1,
        "session": client.session,
        "last": -1,
        "workspace": str(service.workspace),
        "agent": "commands",
        "review": "off",
    }
    await client.type("Run the tests.", id="first")
    result = await client.event("task-observation", type="result")
    end = await client.event("utterance-end", utteranceId=result["utteranceId"])
    assert end["state"] == "completed" and "1 test failed" in end["text"]
    assert client.events("routed", utteranceId="first", action="delegate")
    assert client.seqs == list(range(len(client.seqs)))

    logged, current, size = {}, None, 0
    for frame in client.frames:
        if isinstance(frame, bytes):
            assert current
            size += len(frame)
        elif frame["type"] == "event" and frame["event"]["type"] == "voice/utterance-text":
            data = frame["event"]["data"]
            logged.setdefault(data["utteranceId"], []).extend(data["sentences"])
        elif frame["type"] == "sentence":
            assert current is None
            current, size = (frame["utterance"], frame["sentence"]), 0
            assert logged[current[0]][current[1]] == frame["text"]
        elif frame["type"] == "sentence_end":
            assert current == (frame["utterance"], frame["sentence"]) and size > 10_000
            current = None


async def test_a_sentence_waits_for_a_long_replay(service):
    async with service.runtime.plugin.watch("long") as consumer:
        for number in range(150):
            await consumer.record_utterance("user", f"{number} " + "word " * 400)
    await service.announce("long", "Done.")
    client = await service.connect(session="long", audio=0)
    sentence = await client.frame("sentence")
    before = [f["event"] for f in client.frames[1 : client.frames.index(sentence)]]
    assert len(before) > 300 and ["Done."] in [event["data"].get("sentences") for event in before]


async def test_replay_joins_live_events_with_no_gap_or_repeat(service):
    first = await service.connect(audio=0)
    watchers = []
    for number in range(8):
        await first.type("status", id=f"u{number}")
        await first.event("routed", utteranceId="u0")
        watchers.append(await service.connect(session=first.session, watch=1, after=1))
    await until(lambda: len(first.events("utterance-end", state="displayed")) == 8)
    for watcher in watchers:
        await until(lambda watcher=watcher: watcher.seqs[-1:] == first.seqs[-1:])
        assert watcher.seqs == first.seqs[2:] and not watcher.sentences
    assert not first.all("error")
    assert await service.log(first.session) == [frame["event"] for frame in first.all("event")]


async def test_an_after_past_the_end_still_gets_live_events(service):
    client = await service.connect(audio=0, after=500)
    await client.type("status")
    await client.event("routed")
    assert client.seqs[0] == 0


async def test_a_client_without_a_speaker_is_shown_the_words(service):
    client = await service.connect(audio=0, plays=False)
    await client.type("status")
    await client.event("utterance-end", role="assistant", state="displayed")
    assert client.all("sentence", audio=False)
    assert not any(isinstance(frame, bytes) for frame in client.frames)


async def test_a_repeated_id_does_nothing_and_a_new_one_counts(service):
    client = await service.connect(audio=0)
    for text_id in ("a", "a", "b"):
        await client.type("status", id=text_id)
    await client.event("routed", utteranceId="b")
    assert [routed["utteranceId"] for routed in client.events("routed")] == ["a", "b"]


async def test_a_request_sent_just_before_leaving_is_carried_out(service):
    client = await service.connect(audio=0)
    await client.type("Run make check.")
    await client.close()
    again = await service.connect(session=client.session, audio=0)
    assert await again.event("task-observation", status="completed")


async def test_a_newer_client_takes_over_and_the_older_is_told(service):
    old = await service.connect(plays=False)
    await service.announce(old.session, "One. Two.")
    await old.frame("sentence_end")
    new = await service.connect(session=old.session)
    await old.reading
    assert old.commands == ["flush"] and old.frames[-1]["code"] == "replaced"
    assert old.socket.close_code == 1000
    await new.event("utterance-end", state="completed")
    assert new.sentences == ["One.", "Two."]


async def test_a_task_outlives_its_client_and_only_what_was_missed_is_heard(service):
    first = await service.connect()
    await first.type("Run make lint.")
    await until(lambda: len(first.events("utterance-end", role="assistant")) == 2)
    await first.close()
    (service.workspace / "go").touch()
    watcher = await service.connect(session=first.session, watch=1)
    await watcher.event("task-observation", status="completed")
    await service.announce(first.session, "One. Two. Three.")
    await watcher.event("utterance-text", sentences=["One.", "Two.", "Three."])
    *_, result, _ = watcher.events("utterance-text")

    second = await service.connect(session=first.session, after=first.seqs[-1], plays=False)
    for text in (*result["sentences"], "One."):
        await second.played(await second.frame("sentence", text=text))
    await second.frame("sentence", text="Three.")
    await second.close()
    assert second.sentences == [*result["sentences"], "One.", "Two.", "Three."]

    third = await service.connect(session=first.session, after=second.seqs[-1])
    await third.event("utterance-end", state="completed")
    assert third.sentences == ["Two.", "Three."]
    seqs = first.seqs + second.seqs + third.seqs
    assert seqs == list(range(len(seqs)))


async def test_a_pause_overtakes_audio_on_a_slow_link(service):
    narrow = service.narrow_socket()
    watcher = await service.connect(session="slow", watch=1)
    async with service.open(session="slow", options={"sock": narrow, "max_queue": 1}) as link:
        await service.announce("slow", LONG)
        while not isinstance(await link.recv(), bytes):
            pass
        await link.send(json.dumps({"type": "talk", "state": "down"}))
        await link.send(json.dumps({"type": "text", "text": "status"}))
        await watcher.event("routed")
        client = Client(link, plays=False)
        pause = await client.frame("pause")
        await client.frame("sentence_end")
    sizes = [len(frame) if isinstance(frame, bytes) else 0 for frame in client.frames]
    assert sum(sizes[: client.frames.index(pause)]) < 48_000 and sum(sizes) > 5 * 48_000


async def test_hush_flushes_and_go_on_resumes_at_the_cut(service):
    client = await service.connect(plays=False)
    await service.announce(client.session, "One. Two. Three.")
    await client.played(await client.frame("sentence"))
    await client.frame("sentence", text="Three.")
    await client.send("hush")
    await client.frame("flush")
    client.plays = True
    await client.send("go_on")
    await client.event("utterance-end", state="completed")
    assert client.sentences == ["One.", "Two.", "Three.", "Two.", "Three."]


async def test_cancel_ends_the_task_and_a_second_one_is_refused(service):
    client = await service.connect(audio=0)
    await client.type("Run make lint.")
    task = (await client.event("task-observation", type="progress"))["taskId"]
    await client.send("cancel", task=task)
    await client.event("task-observation", status="cancelled")
    await client.send("cancel", task=task)
    assert await client.frame("error", code="task_not_active")


@pytest.mark.parametrize("answer", ["deny", "once"])
async def test_a_button_answers_an_approval_once(service, answer):
    client = await service.connect(audio=0)
    await client.type("Run make release.")
    asked = (await client.event("approval-requested"))["approvalId"]
    await client.send("approval", id=asked, answer=answer)
    await client.send("approval", id=asked, answer="always")
    await client.frame("error", code="not_pending", id=asked)
    await client.event("task-observation", status="completed")
    assert (service.workspace / "dist").exists() == (answer == "once")


async def test_clients_on_one_device_take_turns(service):
    first = await service.connect(device="desk", plays=False)
    second = await service.connect(device="desk")
    await first.type("status")
    sentence = await first.frame("sentence_end")
    await second.type("status")
    await second.event("routed")
    elsewhere = await service.connect()
    await elsewhere.type("status")
    await elsewhere.event("sentence-heard")
    assert not second.sentences
    first.plays = True
    await first.played(sentence)
    assert await second.event("sentence-heard")


async def test_the_routes_list_conversations_and_read_task_sessions(service):
    client = await service.connect(audio=0)
    await client.type("Run make check.")
    task_session = (await client.event("task-delegated"))["taskSessionId"]
    await client.event("task-observation", status="completed")
    store = service.runtime.host.store
    await store.claim("foreign", workspace="/another", parent=None, time=0)
    listed = [info["id"] for info in (await service.get("/api/sessions")).json()["sessions"]]
    assert listed[0] == client.session and not {task_session, "foreign"} & set(listed)
    events = (await service.get(f"/api/sessions/{task_session}/events?after=0")).json()["events"]
    assert events[0]["seq"] == 1 and events[-1]["data"]["reason"] == "completed"
    assert (await service.get("/api/sessions/nothing/events")).status_code == 404
    assert (await service.get(f"/api/sessions/{task_session}/events?after=x")).status_code == 400
    intruder = await service.connect(session=task_session)
    assert client.session in (await intruder.frame("error", code="bad_request"))["message"]


async def test_each_suggestion_runs_a_command(service, program):
    git = await asyncio.create_subprocess_exec(program("git"), "init", "-q", service.workspace)
    await git.wait()
    (service.workspace / "go").touch()
    requests = (await service.get("/api/suggestions")).json()["requests"]
    assert requests[0] == "Run the tests." and "release" not in str(requests)
    assert "git" in requests[-1]
    for request in requests:
        client = await service.connect(audio=0)
        await client.type(request)
        await client.event("task-observation", status="completed")
        log = await service.log(client.events("task-delegated")[0]["taskSessionId"])
        calls = [event["data"]["call"] for event in log if event["type"] == "tool/call"]
        assert any(call["name"] != "send_voice_message" for call in calls), request


async def test_the_sample_says_run_the_tests(service, tmp_path):
    sample = (await service.get("/api/sample.wav")).content
    with wave.open(io.BytesIO(sample)) as file:
        assert (file.getframerate(), file.getnchannels()) == (16000, 1)
    (tmp_path / "sample.wav").write_bytes(sample)
    assert "run the test" in hear(tmp_path / "sample.wav").lower()


async def test_the_example_client_hears_the_result(service, tmp_path):
    command = (ROOT / "examples" / "client.py", service.link, "Run the tests.", tmp_path / "a.wav")
    example = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=-1)
    printed, _ = await asyncio.wait_for(example.communicate(), 60)
    assert example.returncode == 0 and b"1 test failed" in printed
    assert "failed" in hear(tmp_path / "a.wav")
