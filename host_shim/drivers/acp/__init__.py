"""Outside agents, over the Agent Client Protocol."""

from host_shim.drivers.acp.driver import acp_driver
from host_shim.drivers.acp.presets import agent_command
from host_shim.modes import NO_TOOLS

__all__ = ["NO_TOOLS", "acp_driver", "agent_command"]
