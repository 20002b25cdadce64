"""One agent in a real host, worked by a probe."""

import os
from contextlib import asynccontextmanager

from host_shim import AgentOptions, open_host
from voice_assistant.testing.probe import AgentProbe


@asynccontextmanager
async def open_rig(folder, preset, *, drivers=None, session="task", **options):
    workspace = folder / "workspace"
    workspace.mkdir(exist_ok=True)
    agent = AgentOptions(str(workspace), preset, **options)
    async with open_host(folder / "log.db", agent=agent, drivers=drivers, discover=False) as host:
        opened = await host.open_session(session)
        rig = AgentProbe(opened, await host.agent(opened, opened.options))
        rig.host, rig.workspace = host, workspace
        yield rig


def is_running(pid):
    """A killed orphan can stay a zombie where nothing reaps it, as in a container."""
    with os.popen(f"ps -o stat= -p {int(pid)}") as listing:
        state = listing.read().strip()
    return bool(state) and not state.startswith("Z")


def dsh_environment(folder, model):
    """The real harness, with a home of its own and no way out but the scripted model."""
    home = folder / "dsh"
    home.mkdir(exist_ok=True)
    off = ("session-log-deepseek", "plugin-package-inventory-deepseek", "tool-web")
    (home / "cordis.patch.yml").write_text("".join(f"- {{id: {x}, disabled: true}}\n" for x in off))
    return {
        "HOME": str(home),
        "DSH_HOME": str(home),
        "DEEPSEEK_API_KEY": "scripted",
        "DEEPSEEK_BASE_URL": model.url,
    }
