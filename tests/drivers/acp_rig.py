"""One agent in a real host, worked by a probe."""

from contextlib import asynccontextmanager

from host_shim import AgentOptions, open_host
from host_shim.process_watcher import living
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
    """False for a zombie, which a killed orphan stays where nothing reaps it."""
    return int(pid) in {entry.pid for entry in living("NO_MARK")}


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
