"""The drivers that come with the host, imported only when a preset asks for one."""

from pkgutil import resolve_name
from typing import cast

from host_shim.api import HostError
from host_shim.driver import DriverFactory

_ACP = "host_shim.drivers.acp:acp_driver"
BUILTIN = {
    "commands": "host_shim.drivers.commands:commands_driver",
    "model": "host_shim.drivers.model:model_driver",
    **dict.fromkeys(("dsh", "claude", "codex", "opencode", "gemini", "acp"), _ACP),
}


def builtin_driver(name: str) -> DriverFactory:
    if name not in BUILTIN:
        raise HostError(f"There is no agent {name!r}. Choose from {', '.join(BUILTIN)}.")
    return cast(DriverFactory, resolve_name(BUILTIN[name]))
