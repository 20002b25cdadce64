"""`ask`: the main job, from a file of speech to a file of speech."""

import os
import re
import select
import shlex
import signal
import subprocess

import platformdirs
import pytest

from tests.drivers.acp_rig import dsh_environment
from tests.faults.kills import AGENT
from tests.model_server import Call, ModelServer, Reply
from tests.server.rig import COMMAND
from tests.speech import hear, silence, speak, write_audio
from tests.waiting import wait_until


def spoken(path, text):
    return write_audio(path, silence(0.3) + speak(text) + silence(0.3))


def test_a_spoken_request_runs_the_tests_and_the_reply_has_the_true_counts(run, workspace):
    (workspace / "tests" / "test_more.py").write_text(
        "import unittest\n\nclass More(unittest.TestCase):\n"
        "    def test_rounding(self):\n        self.fail()\n"
    )
    request = spoken(workspace / "request.m4a", "Run the tests.")
    ran = run("ask", "--audio", request, "--out", "reply.wav", "--session", "s")
    assert ran.code == 0 and "Nothing you say leaves this machine." in ran.err
    heard = hear(workspace / "reply.wav").lower()
    assert re.search(r"(2|two) tests failed and (5|five) passed", heard), heard
    talk, task = run("sessions", "--json").json
    assert (talk["id"], task["parent"]) == ("s", "s")


def test_the_real_harness_edits_a_file_and_its_checked_report_is_spoken(
    run, workspace, tmp_path, monkeypatch
):
    pytest.importorskip("deepseek_harness_runtime")
    result = {"type": "result", "detail": "Wrote 2 lines to notes.txt."}
    with ModelServer() as agent, ModelServer() as rewriter:
        agent.queue(
            Reply(calls=[Call("write", {"file_path": "notes.txt", "content": "a\nb\n"})]),
            Reply(calls=[Call("send_voice_message", result)]),
            "Done.",
        )
        rewriter.queue("I wrote nine lines.")
        request = spoken(workspace / "request.wav", "Write a file with some notes.")
        monkeypatch.setenv("XDG_CACHE_HOME", str(platformdirs.user_cache_path()))
        for name, value in dsh_environment(tmp_path, agent).items():
            monkeypatch.setenv(name, value)
        ran = run(
            *("ask", "--audio", request, "--agent", "dsh"),
            *("--rewrite-model", "ollama:any", "--base-url", rewriter.openai_url),
            *("--out", "reply.wav"),
        )
    assert ran.code == 0 and (workspace / "notes.txt").read_text() == "a\nb\n"
    assert "The fact check stopped the rewrite" in ran.err and "nine" not in ran.out
    assert re.search(r"(2|two) lines", hear(workspace / "reply.wav"))


def test_json_is_the_voice_session_one_event_a_line(run):
    ran = run("ask", "run the tests", "--json", "--session", "s")
    assert [event["seq"] for event in ran.json] == list(range(len(ran.json)))
    assert ran.json == run("log", "s", "--json").json
    assert {"voice/routed", "voice/task-delegated"} <= {event["type"] for event in ran.json}


def test_without_a_terminal_permission_is_denied(run, workspace):
    ran = run("ask", "run make release")
    assert "Nobody could be asked" in ran.out and "mkdir -p dist" in ran.err
    assert not (workspace / "dist").exists()


def test_without_a_terminal_a_question_prints_the_command_that_answers_it(run):
    question = Call("send_voice_message", {"type": "question", "detail": "Which branch?"})
    with ModelServer() as model:
        model.queue(Reply(calls=[question]), "Waiting.", "Merged main.")
        options = ("--agent", "model", "--task-model", "ollama:any", "--base-url", model.openai_url)
        asked = run("ask", "merge the branch", *options)
        command = shlex.split(asked.err.partition("To answer: ")[2])
        answered = run(*command[1:-1], "The main one.")
    assert (asked.code, answered.code) == (0, 0)
    assert "Which branch?" in asked.out and "Merged main." in answered.out


@pytest.mark.parametrize(("answer", "allowed"), [("y", True), ("", False)])
def test_on_a_terminal_permission_is_asked(workspace, answer, allowed):
    ours, theirs = pytest.importorskip("pty").openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*COMMAND, "ask", "run make release"], **streams) as process:
        shown = b""
        while b"Allow?" not in shown:
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 4096)
        os.write(ours, f"{answer}\n".encode())
        assert process.wait(60) == 0
    os.close(ours)
    os.close(theirs)
    assert (workspace / "dist" / "bills.zip").exists() == allowed


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_task_that_was_killed_is_told_once_and_not_run_again(run, workspace, how):
    (workspace / "Makefile").write_text("test:\n\techo once >> runs; sleep 600\n")
    command = [*COMMAND, "ask", "run the tests", "--session", "s"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: (workspace / "runs").exists() or process.poll() is not None)
        assert process.poll() is None
        run("ask", "status", "--session", "s").refused(1, f"in use by process {process.pid}")
        assert "run the tests" in run("log", "s").out
        process.send_signal(getattr(signal, how))
    first, second = (run("ask", "hello", "--session", "s") for _ in range(2))
    assert (first.out.count("interrupted"), second.out.count("interrupted")) == (1, 0)
    assert (workspace / "runs").read_text() == "once\n"


def test_escape_codes_in_a_report_stay_text(run, workspace):
    (workspace / "Makefile").write_text("test:\n\t@printf 'error: \\033]0;title\\007 x'; exit 3\n")
    outputs = run("ask", "run the tests \x1b[2J", "--session", "s").out, run("log", "s").out
    assert all("\x1b" not in out and "\\x1b[2J" in out for out in outputs)


def test_no_key_of_a_setting_or_of_an_agents_command_is_stored(run, workspace, monkeypatch):
    monkeypatch.setenv("VOICE_ASSISTANT_API_KEY", "marzipan")
    (workspace / "Makefile").write_text("test:\n\tenv\n")
    for options in ((), ("--agent", f"{AGENT} --key marzipan")):
        assert run("ask", "run the tests", "--session", "s", *options).code == 0
    export = run("export", "s").out
    assert "NO_COLOR" in export and "acp:" in export and "marzipan" not in export
