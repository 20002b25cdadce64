import json
import logging
from dataclasses import dataclass

import pytest

from tests.server.rig import project
from voice_assistant.app import cli


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, code, cause):
        """One line that names the cause, and no result."""
        assert (self.code, self.out, self.err.count("\n")) == (code, "", 1), self
        assert cause in self.err


@pytest.fixture
def workspace(tmp_path, monkeypatch, program):
    program("make")
    monkeypatch.setenv("VOICE_ASSISTANT_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(folder := project(tmp_path))
    return folder


@pytest.fixture
def run(workspace, capfd, monkeypatch):
    """The command, in this process, in a copy of the example project."""
    monkeypatch.setattr(logging.root, "handlers", [])

    def run(*arguments):
        capfd.readouterr()
        code = cli.run([str(argument) for argument in arguments])
        return Ran(code, *capfd.readouterr())

    yield run
    logging.captureWarnings(False)
