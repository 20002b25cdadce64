"""The pinned agents that .ci/run installs, each shut in with an empty home and a scripted model.

They are looked for in the tools folder alone. An agent on PATH is somebody's own, with a login.
"""

import json
import os
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest

from host_shim.drivers.acp import acp_driver
from tests.drivers.acp_rig import open_rig

PROGRAMS = {"claude": "claude-agent-acp", "codex": "codex-acp", "gemini": "gemini"}
TOOLS = Path(__file__).parents[2] / ".venv/tools/agents"
# All that an agent finds on its PATH, beside itself and Node.
_SYSTEM = ("bash", "cat", "env", "git", "ls", "make", "mkdir", "ps", "rm", "sh", "sleep", "touch")

_CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, shell_snapshot = false }}

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Install:
    """One agent. With `path` as PATH, the product starts it and can find no other.

    Change `variables` and call `write_launcher`, or write to `home`, before it starts.
    """

    def __init__(self, name, folder, model):
        self.name, self.folder, self.model = name, folder, model
        self._program = TOOLS / "node_modules/.bin" / PROGRAMS[name]
        if not self._program.exists():
            pytest.skip(f"{PROGRAMS[name]} is not installed in {TOOLS}")
        self.home, self.path, self.workspace = (folder / x for x in ("home", "bin", "workspace"))
        for each in (self.home, self.path, self.workspace, folder / "tmp"):
            each.mkdir(exist_ok=True)
        for found in filter(None, map(shutil.which, _SYSTEM)):
            (self.path / Path(found).name).symlink_to(found)
        (self.path / "node").symlink_to(self._program.with_name("node"))
        self.variables = {
            **{"HOME": self.home, "PATH": self.path, "TMPDIR": folder / "tmp"},
            **{"SHELL": self.path / "bash", "NO_PROXY": "127.0.0.1"},
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), model.url),
            **getattr(self, f"_set_up_{name}")(model.url),
        }
        self.write_launcher()
        self.drivers = {name: partial(acp_driver, env={"PATH": str(self.path)})}

    def open(self, env=None, **options):
        """The agent in a host, worked by an `AgentProbe`. The driver sees `env` too."""
        driver = partial(acp_driver, env={**(env or {}), "PATH": str(self.path)})
        return open_rig(self.folder, self.name, drivers={self.name: driver}, **options)

    def write_launcher(self):
        """It drops the test's variables, and keeps those that the product sets for the agent."""
        inherited = " ".join(name for name in os.environ if name.isidentifier())
        own = shlex.join(f"{name}={value}" for name, value in self.variables.items())
        program = shlex.quote(str(self._program))
        launcher = self.path / self._program.name
        launcher.write_text(f'#!/bin/sh\nunset {inherited}\nexport {own}\nexec {program} "$@"\n')
        launcher.chmod(0o755)

    def _set_up_claude(self, url):
        off = (
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_TELEMETRY",
            "DISABLE_AUTOUPDATER",
        )
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", **dict.fromkeys(off, "1")}

    def _set_up_codex(self, url):
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(_CODEX_CONFIG.format(url=url))
        return {"OPENAI_API_KEY": "dummy"}

    def _set_up_gemini(self, url):
        (self.home / ".gemini").mkdir()
        (self.home / ".gemini/settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # Or it starts twice, for a larger heap.
        }
