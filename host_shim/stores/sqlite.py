"""The default store: one SQLite file, with a lock file for each session that is owned."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import anyio
import filelock

from host_shim.api import SessionBusyError, SessionInfo, StoreError, UnknownSessionError
from host_shim.stores import Row

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"VOIC")
_SCHEMA = (
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, workspace TEXT NOT NULL, parent TEXT,
        created INTEGER NOT NULL, updated INTEGER NOT NULL, events INTEGER NOT NULL,
        owner TEXT NOT NULL
    )""",
    """CREATE TABLE events (
        session TEXT NOT NULL REFERENCES sessions, seq INTEGER NOT NULL, type TEXT NOT NULL,
        time INTEGER NOT NULL, data TEXT NOT NULL, ignorable INTEGER NOT NULL,
        PRIMARY KEY (session, seq)
    ) WITHOUT ROWID""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_INFO = "SELECT id, workspace, parent, created, updated, events FROM sessions"

_T = TypeVar("_T")


class SqliteStore:
    """Implements `Store`. The file is opened on first use and made on the first claim."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).resolve()
        self._connection: sqlite3.Connection | None = None
        self._claims: dict[str, filelock.BaseFileLock] = {}
        self._one_thread = anyio.CapacityLimiter(1)

    async def claim(
        self, session_id: str, *, workspace: str, parent: str | None, time: int
    ) -> SessionInfo:
        def claim() -> SessionInfo:
            db = self._open()
            lock = self._lock(session_id)
            try:
                with _transaction(db):
                    db.execute(
                        "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?4, 0, ?5)"
                        " ON CONFLICT (id) DO UPDATE SET owner = ?5",
                        (session_id, workspace, parent, time, f"process {os.getpid()}"),
                    )
                    row = db.execute(f"{_INFO} WHERE id = ?", (session_id,)).fetchone()
            except BaseException:
                lock.release()
                raise
            self._claims[session_id] = lock
            return SessionInfo(*row)

        return await self._run(claim)

    async def release(self, session_id: str) -> None:
        if lock := self._claims.pop(session_id, None):
            await self._run(lock.release)

    async def append(self, session_id: str, rows: Sequence[Row]) -> None:
        def append() -> None:
            if session_id not in self._claims:
                raise StoreError(f"Session {session_id} is closed.")
            with _transaction(self._open()) as db:
                db.executemany(
                    "INSERT INTO events (session, type, seq, time, data, ignorable)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    ((session_id, *row) for row in rows),
                )
                _, seq, time, _, _ = rows[-1]
                db.execute(
                    "UPDATE sessions SET updated = ?, events = ? WHERE id = ?",
                    (time, seq + 1, session_id),
                )

        await self._run(append)

    async def read(self, session_id: str) -> Sequence[Row]:
        def read() -> list[Row]:
            db = self._open() if self._path.exists() else None
            if not db or not db.execute(f"{_INFO} WHERE id = ?", (session_id,)).fetchone():
                raise UnknownSessionError(f"There is no session {session_id!r}.")
            return db.execute(
                "SELECT type, seq, time, data, ignorable FROM events"
                " WHERE session = ? ORDER BY seq",
                (session_id,),
            ).fetchall()

        return await self._run(read)

    async def sessions(self) -> Sequence[SessionInfo]:
        def sessions() -> list[SessionInfo]:
            if not self._path.exists():
                return []
            rows = self._open().execute(f"{_INFO} ORDER BY updated DESC, rowid DESC")
            return [SessionInfo(*row) for row in rows]

        return await self._run(sessions)

    async def aclose(self) -> None:
        for session_id in list(self._claims):
            await self.release(session_id)
        if self._connection:
            await self._run(self._connection.close)
            self._connection = None

    async def _run(self, work: Callable[[], _T]) -> _T:
        try:
            return await anyio.to_thread.run_sync(work, limiter=self._one_thread)
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"The store {self._path} cannot be used: {error}.") from error

    def _lock(self, session_id: str) -> filelock.BaseFileLock:
        """The system drops a file lock when its process dies, so no claim goes stale."""
        folder = self._path.with_name(f"{self._path.name}-owners")
        folder.mkdir(mode=0o700, exist_ok=True)
        # Hashed, so that no id is ever a path.
        name = hashlib.sha256(session_id.encode()).hexdigest()[:32]
        lock = filelock.FileLock(folder / name, mode=0o600, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            query = "SELECT owner FROM sessions WHERE id = ?"
            (owner,) = self._open().execute(query, (session_id,)).fetchone() or ("another process",)
            raise SessionBusyError(f"Session {session_id} is in use by {owner}.") from None
        return lock

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)
            db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            self._connection = db
        return self._connection

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")
        if _is_blank(db):
            # Changing the journal mode ignores SQLite's busy timeout, so first openers take turns.
            with filelock.FileLock(f"{self._path}-setup", mode=0o600):
                if _is_blank(db):
                    db.execute("PRAGMA journal_mode = WAL")
                    with _transaction(db):
                        for statement in _SCHEMA:
                            db.execute(statement)
        (application,) = db.execute("PRAGMA application_id").fetchone()
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION_ID:
            raise StoreError(f"{self._path} is another program's database.")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store {self._path} was written by a newer version (format {version}; "
                f"this one reads up to {FORMAT_VERSION}). Upgrade to open it."
            )


def _is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


@contextmanager
def _transaction(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield db
