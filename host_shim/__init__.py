"""A small agent host: durable sessions, agents with inboxes, and plugins."""

from host_shim.api import AgentOptions
from host_shim.archive import open_archive
from host_shim.host import open_host

__all__ = ["AgentOptions", "open_archive", "open_host"]
