"""Where the service listens, and by which addresses it can be reached."""

import errno
import ipaddress
import os
import socket

import ifaddr

from voice_assistant.errors import BadInputError, VoiceAssistantError

# Bridges to containers and virtual machines, which no phone is on.
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "podman", "cni", "lxc", "lxd")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int, *, remote: bool) -> socket.socket:
    if not (remote or is_loopback(host)):
        raise BadInputError(
            f"Other machines could reach {host!r}. Add --allow-remote if you mean that, "
            "or use --phone."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise VoiceAssistantError(f"Port {port} is in use. Pick another with --port.") from None
        known = error.errno and error.errno > 0
        cause = os.strerror(error.errno) if error.errno and known else "no such address"
        raise VoiceAssistantError(f"Cannot listen on {host!r}, port {port}: {cause}.") from None


def reachable_hosts(bound: str) -> list[str]:
    """The hosts that lead to a socket bound there, this machine's own first. Sends nothing."""
    if not ipaddress.ip_address(bound).is_unspecified:
        return [bound]
    found = [
        ipaddress.ip_address(ip.ip if isinstance(ip.ip, str) else ip.ip[0])
        for adapter in ifaddr.get_adapters()
        if not adapter.nice_name.lower().startswith(_VIRTUAL)
        for ip in adapter.ips
        if ip.is_IPv6 == (":" in bound)
    ]
    others = [str(ip) for ip in found if not (ip.is_loopback or ip.is_link_local)]
    return ["::1" if ":" in bound else "127.0.0.1", *dict.fromkeys(others)]


def address(host: str, port: int, *, secure: bool) -> str:
    return f"{'https' if secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
