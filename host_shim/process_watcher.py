"""A script that reads a process id, waits for the end of its input, then ends that process's tree.

The input ends when the owner closes it or dies. Only the standard library may be imported here.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

GRACE_SECONDS = 1.0
KILL_SECONDS = 5.0
POLL_SECONDS = 0.01


class Entry(NamedTuple):
    """One living process."""

    pid: int
    parent: int
    session: int
    started: str
    """Tells a process from a later one with the same id."""
    marked: bool


def from_proc(mark: str) -> Iterator[Entry]:
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent, _, session, *rest = (
                (folder / "stat").read_bytes().rpartition(b")")[2].decode().split()
            )
            environment = b""
            with suppress(OSError):
                environment = (folder / "environ").read_bytes()
            if state != "Z":
                marked = f"{mark}=".encode() in environment
                yield Entry(int(folder.name), int(parent), int(session), rest[15], marked)


def from_ps(mark: str) -> Iterator[Entry]:
    with_environment = "-E" if sys.platform == "darwin" else "e"
    columns = "pid=,ppid=,state=,lstart=,command="
    listing = subprocess.run(
        ["/bin/ps", with_environment, "-A", "-ww", "-o", columns],
        capture_output=True,
        env={"LC_ALL": "C"},
        timeout=KILL_SECONDS,
    )
    for line in listing.stdout.decode(errors="replace").splitlines():
        with suppress(OSError, ValueError):
            pid, parent, state, *rest = line.split()
            if not state.startswith("Z"):
                started = " ".join(rest[:5])
                yield Entry(int(pid), int(parent), os.getsid(int(pid)), started, f"{mark}=" in line)


def living(mark: str) -> list[Entry]:
    return list(from_proc(mark) if sys.platform == "linux" else from_ps(mark))


class Tree:
    """The leader's session, all that carry the mark, and the descendants of either."""

    def __init__(self, leader: int | None, mark: str) -> None:
        self._leader = leader
        self._mark = mark
        self._known = {(e.pid, e.started) for e in living(mark) if e.pid == leader}

    def members(self) -> list[int]:
        """The ids of those alive now, each parent before its children."""
        entries = living(self._mark)
        if any(e.pid == self._leader and (e.pid, e.started) not in self._known for e in entries):
            self._leader = None  # The id has passed to a stranger.
        found = {
            e.pid
            for e in entries
            if e.marked or e.session == self._leader or (e.pid, e.started) in self._known
        }
        while more := {e.pid for e in entries if found & {e.parent, e.session}} - found:
            found |= more
        # Remembered, because the death of a parent erases the link to its children.
        self._known |= {(e.pid, e.started) for e in entries if e.pid in found}
        parents = {e.pid: [e.parent] for e in entries if e.pid in found}
        return [pid for pid in TopologicalSorter(parents).static_order() if pid in found]

    def signal_until_gone(self, number: int, seconds: float) -> bool:
        """Send each member the signal once, and say whether all ended in time.

        All are frozen first. A shell that saw its child die would start its next command.
        """
        signalled: set[int] = set()
        due = time.monotonic() + seconds
        while members := self.members():
            frozen = self._freeze(members, signalled, due)
            send(number, frozen)
            send(signal.SIGCONT, reversed(frozen))
            signalled.update(frozen)
            if time.monotonic() > due:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def _freeze(self, members: list[int], spared: set[int], due: float) -> list[int]:
        """Parents first, as a shell with job control also goes on when its child stops."""
        frozen: list[int] = []
        while running := [pid for pid in members if pid not in spared and pid not in frozen]:
            send(signal.SIGSTOP, running)
            frozen += running
            if time.monotonic() > due:
                break
            members = self.members()  # One may have started a child before it stopped.
        return frozen


def send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def hold_output_open(leader: int | None) -> None:
    """Or else the owner's death breaks the pipe, which ends a child before its shell is frozen."""
    for stream in (1, 2):
        with suppress(OSError):  # Only Linux has these files.
            os.open(f"/proc/{leader}/fd/{stream}", os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)


def watch(mark: str) -> None:
    line = sys.stdin.readline()
    leader = int(line) if line else None
    if sys.platform == "win32":
        import _winapi

        if leader is not None:
            # An open handle keeps the id from passing to another process.
            _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, leader)
            sys.stdin.read()
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], timeout=KILL_SECONDS)
    else:
        hold_output_open(leader)
        tree = Tree(leader, mark)
        sys.stdin.read()
        if not tree.signal_until_gone(signal.SIGTERM, GRACE_SECONDS):
            tree.signal_until_gone(signal.SIGKILL, KILL_SECONDS)


if __name__ == "__main__":
    watch(sys.argv[1])
