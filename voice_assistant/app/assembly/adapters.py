"""The programs that let Claude Code and Codex speak ACP, installed into the data folder."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, STDOUT
from tempfile import TemporaryDirectory

import anyio

from host_shim.processes import owned_process, without_settings
from voice_assistant.app import terminal
from voice_assistant.app.settings import Settings
from voice_assistant.errors import VoiceAssistantError

_NODE = "node@22.24.0"
_NODE_SECONDS = 10
_INSTALL_SECONDS = 1800
_CAUSE_CHARS = 400


@dataclass(frozen=True)
class Adapter:
    """An npm package, at the version that the tests run."""

    program: str
    version: str
    megabytes: int
    oldest_node: int = 0

    @property
    def package(self) -> str:
        return f"@agentclientprotocol/{self.program}@{self.version}"


ADAPTERS = {
    "claude": Adapter("claude-agent-acp", "0.117.1", 550, oldest_node=22),
    "codex": Adapter("codex-acp", "2.13.0", 450),
}


def agent_environment(settings: Settings) -> dict[str, str]:
    """The adapter's folder comes last on PATH, so that the project keeps its own Node."""
    if settings.agent not in ADAPTERS:
        return {}
    return {"PATH": os.pathsep.join([*os.get_exec_path(), str(_programs(_folder(settings)))])}


def missing_adapter(settings: Settings) -> Adapter | None:
    adapter = ADAPTERS.get(settings.agent)
    if adapter and not shutil.which(adapter.program, path=agent_environment(settings)["PATH"]):
        return adapter
    return None


def describe_install(settings: Settings) -> str:
    adapter = ADAPTERS[settings.agent]
    return f"{adapter.package}, about {adapter.megabytes} MB, into {_folder(settings)}"


async def check_adapter(settings: Settings) -> None:
    """If the adapter is missing, raise an error that gives the command which installs it."""
    if not settings.offline and (adapter := missing_adapter(settings)):
        command = terminal.command_line(await _npm_command(adapter, _folder(settings)))
        raise VoiceAssistantError(
            f"The agent's program {adapter.program!r} was not found. Install it with: {command}"
        )


async def ask_to_install(settings: Settings) -> None:
    """One question, if there is a terminal to ask at. After a no, `check_adapter` refuses."""
    if not settings.offline and terminal.is_interactive() and missing_adapter(settings):
        question = f"{settings.agent} needs an adapter. Install {describe_install(settings)}?"
        if (await terminal.prompt(f"{terminal.one_line(question)} [y/N] ")).lower() in ("y", "yes"):
            await install(settings)


async def install(settings: Settings) -> None:
    """It is moved into place when it is whole, so a failure or Ctrl-C leaves nothing behind."""
    adapter, folder = ADAPTERS[settings.agent], _folder(settings)
    terminal.note(f"Installing {describe_install(settings)}.")
    try:
        await anyio.Path(settings.data_dir).mkdir(mode=0o700, parents=True, exist_ok=True)
        await anyio.Path(folder.parent).mkdir(exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as name:
            await anyio.Path(staging := Path(name, folder.name)).mkdir()
            command = await _npm_command(adapter, staging)
            await _run_npm(command, staging)
            if _NODE in command and not shutil.which("node", path=_programs(staging)):
                raise VoiceAssistantError(f"npm did not set up {_NODE}. Is ignore-scripts on?")
            if missing_adapter(settings):  # Another run may have been quicker.
                shutil.rmtree(folder, ignore_errors=True)
                await anyio.Path(staging).rename(folder)
    except OSError as error:
        raise VoiceAssistantError(f"The adapter was not installed: {error}") from None


async def _run_npm(command: list[str], folder: Path) -> None:
    if not shutil.which(command[0]):
        raise VoiceAssistantError("The adapter needs npm, which was not found. Install Node.js.")
    env, said = without_settings(os.environ), f"It took more than {_INSTALL_SECONDS} seconds."
    with anyio.move_on_after(_INSTALL_SECONDS):
        async with owned_process(command, cwd=folder, env=env, stderr=STDOUT) as npm:
            assert npm.stdout
            output = b"".join([chunk async for chunk in npm.stdout])
            if await npm.wait() == 0:
                return
        said = terminal.one_line(output.decode(errors="replace"))[:_CAUSE_CHARS]
    raise VoiceAssistantError(f"npm did not install the adapter. {said}")


async def _npm_command(adapter: Adapter, folder: Path) -> list[str]:
    too_old = adapter.oldest_node and await _node_version() < adapter.oldest_node
    options = ["--prefix", str(folder), "--save-exact", "--no-audit", "--no-fund"]
    node = [_NODE] if too_old else []
    return ["npm", "install", *options, "--loglevel=error", adapter.package, *node]


async def _node_version() -> int:
    """The major version, or 0 if no Node tells one."""
    if node := shutil.which("node"):
        with anyio.move_on_after(_NODE_SECONDS):
            told = await anyio.run_process([node, "--version"], stdin=DEVNULL, check=False)
            if major := re.match(rb"v(\d+)", told.stdout):
                return int(major[1])
    return 0


def _folder(settings: Settings) -> Path:
    adapter = ADAPTERS[settings.agent]
    return settings.data_dir / "adapters" / f"{adapter.program}-{adapter.version}"


def _programs(folder: Path) -> Path:
    return folder / "node_modules" / ".bin"
