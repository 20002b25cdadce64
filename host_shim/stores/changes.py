"""Waiting for a session to grow."""

from collections.abc import Awaitable, Callable

import anyio

from host_shim.api import SessionInfo
from host_shim.store import unknown_session


class Changes:
    """Wakes the tasks that wait for a session's next event."""

    def __init__(self, info: Callable[[str], Awaitable[SessionInfo | None]]) -> None:
        self._info = info
        self._watchers: dict[anyio.Event, str] = {}

    def announce(self, session_id: str | None = None) -> None:
        """Make the session's watchers, or all watchers, look again."""
        for changed, watched in self._watchers.items():
            if session_id in (None, watched):
                changed.set()

    async def wait(self, session_id: str, after: int, look_every: float) -> None:
        while True:
            changed = anyio.Event()
            self._watchers[changed] = session_id
            try:
                if (info := await self._info(session_id)) is None:
                    raise unknown_session(session_id)
                if info.events > max(after + 1, 0):
                    return
                with anyio.move_on_after(look_every):
                    await changed.wait()
            finally:
                del self._watchers[changed]
