"""The one connection by which a process shows PostgreSQL that it lives, and hears of changes."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psycopg

from host_shim.logs import failure_fields, get_logger
from host_shim.stores.postgres_connections import Connection, Connections

CHANNEL = "host_shim"
_TICK_SECONDS = 0.1
_RETRY_SECONDS = 0.25


class Presence:
    """Holds the advisory lock `key`. A session marked with that key is owned while it is held.

    The server drops the lock when the process dies, or is silent for the length of the lease.
    """

    def __init__(self, connections: Connections, changed: Callable[[str | None], None]) -> None:
        self.key = secrets.randbits(63)
        self._connections = connections
        self._changed = changed
        self._connection: Connection | None = None
        self._thread: threading.Thread | None = None
        self._connecting = threading.Lock()
        self._stopping = threading.Event()
        self._abandoned: set[str] = set()
        self._log = get_logger(__name__, store=connections.name)

    def ensure(self) -> Connection:
        """Hold the lock from now on, taking it again whenever the connection is lost."""
        with self._connecting:
            if self._connection is None or self._connection.closed:
                self._connection = self._connect()
                self._log.info("The lease was taken.")
                self._changed(None)  # Notifications may have been missed.
            if self._thread is None:
                self._stopping.clear()
                self._thread = threading.Thread(target=self._run, name="postgres", daemon=True)
                self._thread.start()
            return self._connection

    def abandon(self, session_id: str) -> None:
        """Take our mark off the session as soon as the server can be reached."""
        with self._connecting:
            self._abandoned.add(session_id)

    def retain(self, session_id: str) -> None:
        with self._connecting:
            self._abandoned.discard(session_id)

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()
            self._thread = None
        if self._connection:
            # Closing alone would free the lock a moment after we return.
            with suppress(psycopg.Error):
                self._connection.execute("SELECT pg_advisory_unlock_all()")
            self._connection.close()

    def _connect(self) -> Connection:
        connection = self._connections.connect(idle_session_timeout=self._connections.lease)
        try:
            connection.execute("SELECT pg_advisory_lock(%s)", (self.key,))
            connection.execute(f"LISTEN {CHANNEL}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _run(self) -> None:
        failing = False
        while not self._stopping.is_set():
            try:
                self._listen(self.ensure())
                failing = False
            except psycopg.Error as error:
                if not failing:
                    self._log.warning("The database connection was lost.", **failure_fields(error))
                failing = True
                self._stopping.wait(_RETRY_SECONDS)

    def _listen(self, connection: Connection) -> None:
        """Renew the lease, and listen for a third of it."""
        with self._connecting:
            connection.execute(
                "UPDATE sessions SET owner_key = NULL WHERE id = ANY(%s) AND owner_key = %s",
                (list(self._abandoned), self.key),
            )
            self._abandoned.clear()
        renewal = time.monotonic() + self._connections.lease_seconds / 3
        while time.monotonic() < renewal and not self._stopping.is_set() and not self._abandoned:
            for notification in connection.notifies(timeout=_TICK_SECONDS):
                self._changed(notification.payload)
