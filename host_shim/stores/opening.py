"""From a path or a URL to a store."""

import os
import re
from collections.abc import Callable

import pluggy

from host_shim.api import StoreError
from host_shim.plugins import load_plugins
from host_shim.store import Store
from host_shim.stores.sqlite import SqliteStore

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_MISTYPED_URL = re.compile(r"://|\bpostgres(ql)?:|\b(password|host|dbname)=", re.IGNORECASE)


def open_store(
    location: str | os.PathLike[str], plugins: pluggy.PluginManager | None = None
) -> Store:
    """The store at a URL, or the SQLite file at a path. It connects on first use."""
    if not isinstance(location, str) or not (url := _SCHEME.match(location)):
        if _MISTYPED_URL.search(str(location)):  # As a file's name, its password would be shown.
            raise StoreError("That is neither a file nor a URL. Write postgresql://USER@HOST/NAME.")
        return SqliteStore(location)
    factories: dict[str, Callable[[str], Store]] = {"postgresql": _postgres, "postgres": _postgres}
    for offered in (plugins or load_plugins()).hook.host_stores():
        factories.update(offered)
    if url[1] not in factories:
        # The rest of the URL may hold a password.
        known = ", ".join(f"{scheme}://" for scheme in factories)
        raise StoreError(f"There is no store for {url[0]}. Give a file's path, or one of {known}.")
    return factories[url[1]](location)


def _postgres(url: str) -> Store:
    try:
        from host_shim.stores.postgres import PostgresStore
    except ImportError as error:
        raise StoreError(f"A PostgreSQL store needs the extra `postgres`: {error}.") from error
    return PostgresStore(url)
