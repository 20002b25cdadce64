"""The heap and the number of open files."""

import ctypes
import platform
import sys
from contextlib import suppress

_M_ARENA_MAX = -8
_FILES_PER_CLIENT = 4  # Its socket, its sessions' locks, and an HTTP request.
_SPARE_FILES = 256


def share_one_heap() -> None:
    """glibc gives each thread its own, and each would keep the models' largest buffers."""
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def raise_open_file_limit(capacity: int) -> None:
    """Raise the limit on open files, which starts at 256 on macOS and 1,024 on Linux."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = capacity * _FILES_PER_CLIENT + _SPARE_FILES
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft != resource.RLIM_INFINITY and soft < allowed:
            with suppress(ValueError, OSError):  # macOS has a ceiling that it does not tell.
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
