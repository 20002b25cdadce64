"""Outside agents, over the Agent Client Protocol."""

from host_shim.drivers.acp.driver import acp_driver
from host_shim.drivers.acp.presets import NO_TOOLS, agent_command

__all__ = ["NO_TOOLS", "acp_driver", "agent_command"]
