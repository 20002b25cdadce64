"""Where sessions are kept. A store holds rows and knows no event type."""

from host_shim.store import Entry, Hit, Row, SessionCopy, Store
from host_shim.stores.opening import open_store

__all__ = ["Entry", "Hit", "Row", "SessionCopy", "Store", "open_store"]
