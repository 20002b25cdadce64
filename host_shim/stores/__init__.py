"""Where sessions are kept. A store holds rows and knows no event type."""

from collections.abc import Sequence
from typing import Protocol

from host_shim.api import SessionInfo

Row = tuple[str, int, int, str, bool]
"""An event's type, seq, time, data as JSON, and whether it is ignorable."""


class Store(Protocol):
    """Every method raises `StoreError` with the cause when the storage fails."""

    async def claim(
        self, session_id: str, *, workspace: str, parent: str | None, time: int
    ) -> SessionInfo:
        """Become the session's one writer, creating it if it is new.

        Raises `SessionBusyError`, naming the owner. The claim of a dead process ends by itself.
        """

    async def release(self, session_id: str) -> None: ...

    async def append(self, session_id: str, rows: Sequence[Row]) -> None:
        """Store all the rows durably, or none. The session must be claimed."""

    async def read(self, session_id: str) -> Sequence[Row]:
        """The session's rows, whoever owns it. Raises `UnknownSessionError`."""

    async def sessions(self) -> Sequence[SessionInfo]:
        """Every session, the most recently written first."""

    async def aclose(self) -> None: ...
