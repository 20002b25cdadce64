"""`talk` on real PortAudio. PulseAudio gives it a microphone and a speaker that keep time."""

import os
import select
import subprocess
import time

import pytest

from tests.server.rig import COMMAND
from tests.speech import hear, silence, speak, write_audio
from tests.waiting import wait_until


@pytest.fixture
def room(tmp_path, monkeypatch, program):
    try:
        pytest.importorskip("sounddevice")
    except OSError:
        pytest.skip("PortAudio is not installed")
    program("paplay")
    program("parec")
    socket = tmp_path / "sound"
    modules = [f"null-sink sink_name={name} norewinds=1" for name in ("speaker", "mouth")]
    modules.append(f"native-protocol-unix socket={socket} auth-anonymous=1")
    command = [program("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
    command += [f"--load=module-{module}" for module in modules]
    monkeypatch.setenv("PULSE_SERVER", f"unix:{socket}")
    monkeypatch.setenv("PULSE_LATENCY_MSEC", "500")  # Room for a busy machine.
    monkeypatch.setenv("PULSE_SINK", "speaker")
    monkeypatch.setenv("PULSE_SOURCE", "mouth.monitor")
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as server:
        wait_until(lambda: socket.exists() or server.poll() is not None)
        assert server.poll() is None
        yield
        server.kill()


class Terminal:
    def __init__(self, *arguments):
        self._ours, theirs = pytest.importorskip("pty").openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen([*COMMAND, *arguments], **streams)
        os.close(theirs)
        self._shown = b""

    def shows(self, text):
        give_up = time.monotonic() + 90
        while text.encode() not in self._shown:
            assert time.monotonic() < give_up, self._shown.decode(errors="replace")
            if select.select([self._ours], [], [], 0.1)[0]:
                self._shown += os.read(self._ours, 4096)

    def press(self, keys):
        os.write(self._ours, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


def say(text):
    file = write_audio("said.wav", silence(0.5) + speak(text) + silence(0.5))
    subprocess.run(["paplay", "--device=mouth", file], check=True)


def test_a_request_and_its_permission_are_spoken_and_the_replies_sound(room, run, workspace):
    record = ["parec", "--device=speaker.monitor", "--rate=16000", "--channels=1"]
    with (workspace / "out.pcm").open("wb") as file:
        recorder = subprocess.Popen(record, stdout=file)
    terminal = Terminal("talk", "--session", "s")
    try:
        terminal.shows(">")
        say("Run make release.")
        terminal.shows("mkdir -p dist")
        terminal.shows("Assistant")
        terminal.shows("May I run make release?\r")
        terminal.press(" ")
        say("Yes, go ahead.")
        terminal.press(" ")
        terminal.shows("Going ahead.\r")
        wait_until(lambda: "completed" in run("log", "s").out, every=0.1)
        terminal.press("\x04")
        assert terminal.process.wait(30) == 0
    finally:
        terminal.close()
        recorder.kill()
        recorder.wait()
    assert (workspace / "dist" / "bills.zip").exists()
    sounded = hear(write_audio("out.wav", (workspace / "out.pcm").read_bytes()))
    assert "release" in sounded.lower() and "going ahead" in sounded.lower()


def test_without_a_terminal_it_points_to_ask(room, workspace):
    ran = subprocess.run([*COMMAND, "talk"], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (2, "talk needs a terminal. Scripts can use ask.\n")
