import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import anyio
import pytest

from host_shim import process_watcher
from host_shim.processes import owned_process
from voice_assistant.testing.clock import until

# Each member of the family writes its id to a file named after its way of hiding.
FAMILY = """
import os, pathlib, signal, subprocess, sys, time
role = sys.argv[1]
def start(role, **options):
    return subprocess.Popen([sys.executable, "-S", __file__, role], **options)
if role == "root":
    start("child")
    start("deaf")
    start("own-session-no-environment", start_new_session=True, env={})
    start("launcher").wait()
elif role == "launcher":
    start("daemon", start_new_session=True)
    start("orphan-no-environment", env={})
    sys.exit()
elif role == "deaf":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
elif role == "child":
    signal.signal(signal.SIGTERM, lambda *_: (pathlib.Path("tidied").touch(), sys.exit()))
pathlib.Path(role).write_text(str(os.getpid()))
os.rename(role, role + ".pid")
time.sleep(60)
"""
OWNER = """
import sys, anyio
from host_shim.processes import owned_process
async def main():
    async with owned_process([sys.executable, "family.py", "root"], cwd="."):
        await anyio.sleep_forever()
anyio.run(main)
"""
RECIPE_OWNER = """
import anyio
from host_shim.processes import owned_process
async def main():
    async with owned_process(["make"], cwd="."):
        await anyio.sleep_forever()
anyio.run(main)
"""


@pytest.fixture
def family(tmp_path):
    (tmp_path / "family.py").write_text(FAMILY)

    async def started():
        await until(lambda: len(list(tmp_path.glob("*.pid"))) == 6)
        return {int(path.read_text()) for path in tmp_path.glob("*.pid")}

    return started


def alive(pids):
    return pids & {entry.pid for entry in process_watcher.living("NO_MARK")}


async def test_output_input_environment_and_exit_code_are_the_programs_own(tmp_path):
    code = "import os; print(input(), os.environ['WHO'], os.getcwd()); exit(3)"
    async with owned_process(
        [sys.executable, "-c", code], cwd=tmp_path, env={"WHO": "there"}, stdin=subprocess.PIPE
    ) as process:
        await process.stdin.send(b"hello\n")
        output = b"".join([chunk async for chunk in process.stdout])
        assert await process.wait() == 3
    assert output.decode().strip() == f"hello there {tmp_path}"


async def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        async with owned_process(["no-such-program"], cwd=tmp_path):
            pass


async def test_a_cancel_ends_the_tree_politely_first_and_spares_others(tmp_path, family):
    sleeper = [sys.executable, "-c", "import time; time.sleep(60)"]
    async with owned_process(sleeper, cwd=tmp_path) as other:
        with anyio.CancelScope() as scope:
            async with owned_process([sys.executable, "family.py", "root"], cwd=tmp_path):
                pids = await family()
                assert alive(pids) == pids
                scope.cancel()
                await anyio.sleep_forever()
        assert not alive(pids)
        assert (tmp_path / "tidied").exists()
        assert alive({other.pid})


@pytest.mark.parametrize("kill", ["kill", "killpg"])
async def test_nothing_outlives_an_owner_that_is_killed(tmp_path, family, kill):
    with subprocess.Popen(
        [sys.executable, "-c", OWNER], cwd=tmp_path, start_new_session=True
    ) as owner:
        try:
            pids = await family()
            assert alive(pids) == pids
        finally:
            getattr(os, kill)(owner.pid, signal.SIGKILL)
    await until(lambda: not alive(pids))


@pytest.fixture
def recipe(tmp_path, program):
    """Declare a first command, and return the file that the command after it would write."""
    program("make")

    def declare(first):
        (tmp_path / "Makefile").write_text(f"all:\n\t@{first}; echo next >> file\n")
        return tmp_path / "file"

    return declare


async def cancel_recipes(folder, count):
    async def cancel_one():
        async with at_once, owned_process(["make"], cwd=folder) as make:
            await make.stdout.receive()

    at_once = anyio.Semaphore(4)
    async with anyio.create_task_group() as tasks:
        for _ in range(count):
            tasks.start_soon(cancel_one)


async def test_200_cancelled_recipes_never_run_their_next_command(tmp_path, recipe):
    written = recipe("echo started; sleep 60")
    await cancel_recipes(tmp_path, 200)
    assert not written.exists()


@pytest.mark.parametrize("setup", ["set -m", "trap '' TERM"], ids=["job control", "needs SIGKILL"])
async def test_no_kind_of_shell_runs_its_next_command(tmp_path, recipe, program, setup):
    shell = f'{program("bash")} -c "{setup}; (echo started; sleep 60); echo next >> file"'
    written = recipe(shell)
    await cancel_recipes(tmp_path, 4)
    assert not written.exists()


def watcher_has_started(owner, shell):
    """Then it has the shell's output open, as the owner's other child does."""
    output = Path(f"/proc/{shell}/fd/1").readlink()
    children = [e.pid for e in process_watcher.living("NO_MARK") if e.parent == owner]
    with suppress(FileNotFoundError):
        return all(output in map(Path.readlink, Path(f"/proc/{p}/fd").iterdir()) for p in children)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
async def test_a_killed_owner_s_broken_pipe_starts_no_next_command(tmp_path, recipe):
    written = recipe("echo $$$$ > new; mv new pid; yes")
    with subprocess.Popen([sys.executable, "-c", RECIPE_OWNER], cwd=tmp_path) as owner:
        try:
            await until((tmp_path / "pid").exists)
            shell = int((tmp_path / "pid").read_text())
            await until(lambda: watcher_has_started(owner.pid, shell))
        finally:
            owner.kill()
    await until(lambda: not alive({shell}))
    assert not written.exists()


async def test_ps_shows_the_parent_session_and_mark_where_there_is_no_proc(tmp_path, program):
    program("ps")
    argv = [sys.executable, "-c", "print(flush=True); input()"]
    async with owned_process(argv, cwd=tmp_path, env={"MARK": "1"}, stdin=subprocess.PIPE) as child:
        await child.stdout.receive()
        [entry] = [entry for entry in process_watcher.from_ps("MARK") if entry.pid == child.pid]
    assert (entry.parent, entry.session, entry.marked) == (os.getpid(), child.pid, True)
