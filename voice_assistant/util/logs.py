"""Structured log records, handed to the standard library so that the program decides their fate."""

import logging

import structlog

# Without this, Python prints warnings to stderr in a program that has set up no logging.
logging.getLogger("voice_assistant").addHandler(logging.NullHandler())


def get_logger(name: str) -> structlog.stdlib.BoundLogger:
    """A logger that ignores structlog's global configuration, which belongs to the program."""
    steps = [structlog.stdlib.filter_by_level, structlog.stdlib.render_to_log_kwargs]
    return structlog.stdlib.BoundLogger(logging.getLogger(name), steps, {})
