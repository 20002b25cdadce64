"""Where log records go, and how they look."""

import logging

from structlog import dev, processors, stdlib
from structlog.typing import EventDict, Processor

from voice_assistant.app.terminal import one_line, plain

# The default formatter would print each frame's variables, and with them keys and words.
_console = dev.ConsoleRenderer(
    colors=False, pad_event_to=0, exception_formatter=dev.plain_traceback
)


def configure_logging(*, verbose: bool, as_json: bool) -> None:
    """Our own records, and other libraries' errors. Their debug logs could hold keys."""
    handler = logging.StreamHandler()
    handler.setFormatter(_formatter(verbose=verbose, as_json=as_json))
    usual = logging.INFO if as_json else logging.WARNING
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.captureWarnings(True)
    for package in ("voice_assistant", "host_shim"):
        logging.getLogger(package).setLevel(logging.DEBUG if verbose else usual)


def _formatter(*, verbose: bool, as_json: bool) -> logging.Formatter:
    steps: list[Processor] = [stdlib.ExtraAdder()]
    if verbose or as_json:
        steps += [stdlib.add_log_level, stdlib.add_logger_name, processors.TimeStamper("iso")]
    steps.append(stdlib.ProcessorFormatter.remove_processors_meta)
    if as_json:
        steps += [processors.format_exc_info, processors.JSONRenderer()]
    else:
        steps.append(_with_traceback if verbose else _on_one_line)
    return stdlib.ProcessorFormatter(processors=steps)


def _with_traceback(logger: object, level: str, record: EventDict) -> str:
    return plain(_console(logger, level, record))


def _on_one_line(logger: object, level: str, record: EventDict) -> str:
    if failure := record.pop("exc_info", None):
        record["error"] = failure[1]
    return one_line(_console(logger, level, record))
