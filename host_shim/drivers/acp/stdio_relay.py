"""The MCP server as an agent without HTTP starts it: a pipe to the host's private port."""

import os
import socket
import sys
import threading


def main() -> None:
    port, token = os.environ["HOST_SHIM_TOOLS"].split(":")
    with socket.create_connection(("127.0.0.1", int(port)), timeout=10) as host:
        host.settimeout(None)
        host.sendall(f"{token}\n".encode())
        threading.Thread(target=_forward_input, args=(host,), daemon=True).start()
        while data := host.recv(65536):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


def _forward_input(host: socket.socket) -> None:
    while data := os.read(sys.stdin.fileno(), 65536):
        host.sendall(data)
    host.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main()
