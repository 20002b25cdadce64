"""The agent that needs no key: it runs what the workspace declares."""

from host_shim.drivers.commands.driver import commands_driver

__all__ = ["commands_driver"]
