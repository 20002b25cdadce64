"""Child processes that end with their owner, however the owner ends."""

import os
import shutil
import sys
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

import anyio
from anyio.abc import Process

_WATCHER = Path(__file__).with_name("process_watcher.py")
_WATCHER_DEADLINE_SECONDS = 10.0

if sys.platform == "win32":
    from subprocess import CREATE_NEW_PROCESS_GROUP as _CREATION_FLAGS
else:
    _CREATION_FLAGS = 0

Stream = int | IO[Any] | None


@asynccontextmanager
async def owned_process(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str],
    env: Mapping[str, str] | None = None,
    stdin: Stream = DEVNULL,
    stdout: Stream = PIPE,
    stderr: Stream = DEVNULL,
) -> AsyncIterator[Process]:
    """Run a program with no terminal. Its whole tree ends when the block or this process does.

    `env` replaces the environment. A missing program or folder raises `FileNotFoundError`.
    """
    # Descendants inherit the mark, which finds those that have left both parent and session.
    mark = f"HOST_SHIM_TREE_{uuid.uuid4().hex.upper()}"
    env = {**(os.environ if env is None else env), mark: "1"}
    if sys.platform == "win32":  # Finds npm.cmd for "npm".
        argv = [shutil.which(argv[0], path=env.get("PATH")) or argv[0], *argv[1:]]
    stack = AsyncExitStack()
    try:
        with anyio.CancelScope(shield=True):
            # The watcher comes first, so there is no moment at which a kill leaves an orphan.
            watcher = await _start(
                [sys.executable, "-I", "-S", str(_WATCHER), mark],
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
            )
            stack.push_async_callback(_end_tree, watcher)
            process = await _start(
                argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr
            )
            stack.push_async_callback(_close, process)
            stack.push_async_callback(_end_tree, watcher)
            assert watcher.stdin is not None
            await watcher.stdin.send(f"{process.pid}\n".encode())
        yield process
    finally:
        with anyio.CancelScope(shield=True):
            await stack.aclose()


async def _start(argv: Sequence[str], **options: Any) -> Process:
    """In a session of its own, where a signal to our process group does not reach it."""
    return await anyio.open_process(
        argv, start_new_session=True, creationflags=_CREATION_FLAGS, **options
    )


async def _end_tree(watcher: Process) -> None:
    """Closing the watcher's input is just what our death would do. Safe to repeat."""
    with anyio.move_on_after(_WATCHER_DEADLINE_SECONDS):
        await watcher.aclose()


async def _close(process: Process) -> None:
    # A process that is somehow still there is killed by the cancellation.
    with anyio.move_on_after(1), suppress(anyio.BrokenResourceError, ConnectionError):
        await process.aclose()


def without_settings(env: Mapping[str, str]) -> dict[str, str]:
    """They hold keys, and the token with which an agent could approve its own requests."""
    return {k: v for k, v in env.items() if not k.upper().startswith("VOICE_ASSISTANT_")}
