"""What belongs to the process and so to the application alone: logs, signals and the heap."""

import asyncio
import ctypes
import logging
import os
import platform
import signal
from collections.abc import Awaitable, Callable

import anyio

from voice_assistant.app.terminal import one_line, plain
from voice_assistant.errors import VoiceAssistantError

_M_ARENA_MAX = -8
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        return one_line(record.getMessage() + (f" ({error!r})" if error else ""))


class _Whole(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return plain(super().format(record))


def _json_lines() -> logging.Formatter:
    from structlog import processors, stdlib

    return stdlib.ProcessorFormatter(
        processors=[
            stdlib.add_log_level,
            stdlib.ExtraAdder(),
            processors.TimeStamper("iso"),
            processors.format_exc_info,
            stdlib.ProcessorFormatter.remove_processors_meta,
            processors.JSONRenderer(),
        ]
    )


def configure_logging(*, verbose: bool, as_json: bool) -> None:
    """Our own warnings and other libraries' errors. Their debug logs could hold keys."""
    handler = logging.StreamHandler()
    text = _Whole("%(asctime)s %(name)s: %(message)s") if verbose else _OneLine()
    handler.setFormatter(_json_lines() if as_json else text)
    usual = logging.INFO if as_json else logging.WARNING
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.captureWarnings(True)
    for package in ("voice_assistant", "host_shim"):
        logging.getLogger(package).setLevel(logging.DEBUG if verbose else usual)


def share_one_heap() -> None:
    """glibc gives each thread its own, and each would keep the models' largest buffers."""
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def run_until_signal(work: Callable[[], Awaitable[int | None]], *, expected: bool) -> int | None:
    """The first signal cancels `work`, which then cleans up. A second ends the process."""

    async def run() -> int | None:
        loop, scope = asyncio.get_running_loop(), anyio.CancelScope()

        def stop(*_: object) -> None:
            if scope.cancel_called:
                os._exit(1)
            loop.call_soon_threadsafe(scope.cancel)

        # One that is ignored stays so: that is how nohup works.
        wanted = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        earlier = {number: signal.signal(number, stop) for number in wanted}
        try:
            with scope:
                return await work()
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
        if not expected:
            raise VoiceAssistantError("Interrupted.")
        return 0

    try:
        return anyio.run(run)
    except ExceptionGroup as group:
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
