"""A few connections to PostgreSQL, shared by all sessions, and errors without the password."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from host_shim.api import StoreError
from host_shim.logs import failure_fields, get_logger

Connection = psycopg.Connection[tuple[Any, ...]]

_DEFAULTS = {
    "application_name": "voice-assistant",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
}
_SETTINGS = {
    "search_path": "host_shim",
    "default_transaction_isolation": "read committed",
    "statement_timeout": "60s",
    # How common a word is decides the plan, so none is made without seeing the word.
    "plan_cache_mode": "force_custom_plan",
}


class Transaction:
    """Implements `sql.Database`."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def execute(self, query: str, parameters: Sequence[Any] = (), /) -> psycopg.Cursor[Any]:
        return self.connection.execute(query.replace("?", "%s"), parameters)

    def executemany(self, query: str, parameters: Iterable[Sequence[Any]], /) -> None:
        self.connection.cursor().executemany(query.replace("?", "%s"), parameters)


class Connections:
    """A pool that keeps as many connections as were in use at once. Blocks, so use threads."""

    def __init__(self, url: str, lease_seconds: float) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            given = None  # The parser's own message quotes the URL.
        # A password with a bare @ or / spills into the host, the port or the database's name.
        if given is None or any("@" in str(given.get(k)) for k in ("host", "port", "dbname")):
            raise StoreError(
                "The PostgreSQL URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
                "with marks such as @, / and % in the password percent-encoded."
            )
        self._parameters: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "UTF8"}
        self.name = f"{given.get('dbname', 'PostgreSQL')} on {given.get('host', 'this machine')}"
        self.lease_seconds = lease_seconds
        self._idle: deque[Connection] = deque()
        self._log = get_logger(__name__, store=self.name)

    def connect(self, **settings: str) -> Connection:
        connection = psycopg.connect(**self._parameters, autocommit=True)
        # A process that freezes in a transaction must not keep its rows locked.
        settings |= _SETTINGS | {"idle_in_transaction_session_timeout": self.lease}
        try:
            connection.execute(
                "SELECT set_config(name, value, false)"
                " FROM unnest(%s::text[], %s::text[]) AS setting (name, value)",
                (list(settings), list(settings.values())),
            )
        except BaseException:
            connection.close()
            raise
        return connection

    @property
    def lease(self) -> str:
        return f"{round(self.lease_seconds * 1000)}ms"

    def begin(self) -> Transaction:
        """Pass the transaction to `end` when it is over."""
        with suppress(IndexError):
            while True:
                # The server may have restarted since this one was used.
                with suppress(psycopg.Error):
                    return _begin(self._idle.pop())
        return _begin(self.connect())

    def end(self, transaction: Transaction) -> None:
        """Undo what was not committed."""
        try:
            transaction.connection.rollback()
        except psycopg.Error:
            transaction.connection.close()
        else:
            self._idle.append(transaction.connection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def failure(self, error: Exception) -> StoreError:
        """Log the error, and return the one to raise."""
        code = getattr(error, "sqlstate", None)
        self._log.info("The store failed.", code=code, **failure_fields(error))
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return StoreError(f"The store {self.name} cannot be used: {cause}.")


def _begin(connection: Connection) -> Transaction:
    try:
        connection.execute("BEGIN")
    except BaseException:
        connection.close()
        raise
    return Transaction(connection)
