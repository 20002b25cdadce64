"""Where log records go, and how they look."""

import logging

from voice_assistant.app.terminal import one_line, plain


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
