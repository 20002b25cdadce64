"""A PATH and a home of the test's own, so that it cannot find anybody's real agent."""

import os
import shlex
import shutil
from pathlib import Path

_SYSTEM = ("cat", "chmod", "git", "make", "mkdir", "rm", "sh", "sleep")
# `npm install --prefix FOLDER ...`: each package becomes a program of its name.
_NPM = """
bin="$3/node_modules/.bin"; mkdir -p "$bin"
for word; do
    case "$word" in *@[0-9]*) word="${word##*/}"; : >"$bin/${word%@*}"; chmod +x "$bin"/*;; esac
done"""


class Machine:
    def __init__(self, folder, monkeypatch):
        self.path, self.home, self._log = folder / "programs", folder / "empty", folder / "calls"
        self.path.mkdir()
        self.home.mkdir()
        self._log.touch()
        for found in filter(None, map(shutil.which, _SYSTEM)):
            (self.path / Path(found).name).symlink_to(found)
        # The downloaded models stay where they are.
        cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
        for name, value in {"XDG_CACHE_HOME": cache, "HOME": self.home, "PATH": self.path}.items():
            monkeypatch.setenv(name, str(value))

    def add(self, name, script="", logged_as=None):
        note = f'echo {logged_as or name} "$@" >>{shlex.quote(str(self._log))}'
        (self.path / name).write_text(f"#!/bin/sh\n{note}\n{script}\n")
        (self.path / name).chmod(0o755)

    def add_agents(self, *names):
        for name in names:
            self.add(name, logged_as="agent")

    def add_node(self, major):
        self.add("node", f"echo v{major}.1.0")
        self.add("npm", _NPM)

    def calls(self, name):
        return [line for line in self._log.read_text().splitlines() if line.split()[0] == name]
