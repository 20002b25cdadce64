"""Structured log records, handed to the standard library so that the program decides their fate.

A failure that is raised or told to the user is logged as info, and any other as a warning or an
error. No record holds an exception's message, which may quote words or a key.
"""

import logging
import traceback

import structlog

Logger = structlog.stdlib.BoundLogger

# Without this, Python prints warnings to stderr in a program that has set up no logging.
logging.getLogger("host_shim").addHandler(logging.NullHandler())


def get_logger(name: str, **fields: object) -> Logger:
    """A logger that ignores structlog's global configuration, which belongs to the program."""
    steps = [structlog.stdlib.filter_by_level, structlog.stdlib.render_to_log_kwargs]
    return Logger(logging.getLogger(name), steps, fields)


def failure_fields(error: BaseException) -> dict[str, object]:
    """The exception's type and the lines of code that it passed through, the last one last."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.walk_tb(error.__traceback__)
    where = [f"{frame.f_globals.get('__name__')}:{line}" for frame, line in frames]
    return {"error": type(error).__name__, "where": where}
