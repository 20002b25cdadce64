"""What the service logs, and what it never does."""

import json
import logging

import pytest

from tests.server.rig import TOKEN, start
from voice_assistant.app.process.logs import configure_logging
from voice_assistant.testing import until
from voice_assistant.util.logs import get_logger

WORD, WRONG_TOKEN, KEY = "marzipan", "not-the-token", "a-key-for-tests"


async def test_connections_and_refusals_are_logged_with_no_secret_and_no_words(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "voice_assistant")
    caplog.set_level(logging.DEBUG, "host_shim")

    def logged(message, *fields):
        found = (vars(record) for record in caplog.records if record.msg == message)
        return [tuple(record[field] for field in fields) for record in found]

    async with start(tmp_path, api_key=KEY, max_connections=2) as service:
        await service.get("/", {}, token=TOKEN)
        await service.get("/", {}, token=WRONG_TOKEN)
        first = await service.connect(session="one", audio=0)
        await first.type(f"Thank you for the {WORD}.")
        await first.event("routed")
        await first.send(WORD)
        await first.frame("error", code="bad_frame")
        await service.get("/api/sessions/one/events", after=WORD)
        await service.get(f"/{WORD}")
        await service.connect(session=f"my {WORD}")
        second = await service.connect(session="one", audio=0)
        await first.reading
        await service.connections_reach(1)
        await service.connect(session="two", watch=1)
        await service.connect(session="three")
        await second.close()
        await service.connections_reach(1)
        await service.ask("DELETE", "/api/sessions/two")
        await until(lambda: len(logged("Connection closed")) == 3)

    assert logged("Service started", "addresses") == [([service.address],)]
    assert logged("Service stopped")
    opened = logged("Connection opened", "session", "role")
    assert opened == [("one", "talk"), ("one", "talk"), ("two", "watch")]
    closed = logged("Connection closed", "session", "cause")
    assert closed == [("one", "replaced"), ("one", "left"), ("two", "deleted")]
    refused = logged("Connection refused", "session", "cause")
    assert refused == [(None, "bad_request"), ("three", "busy")]
    assert logged("Frame refused", "session", "cause") == [("one", "bad_frame")]
    assert logged("Request refused", "cause", "status") == [("token", 401)]
    failed = logged("Request failed", "session", "route", "status")
    assert failed == [("one", "/api/sessions/{id}/events", 400), (None, None, 404)]
    assert max(record.levelno for record in caplog.records) == logging.INFO
    everything = repr([vars(record) for record in caplog.records])
    assert not [secret for secret in (TOKEN, WRONG_TOKEN, KEY, WORD) if secret in everything]


@pytest.fixture
def render(capsys, monkeypatch, caplog):
    """The lines that one ordinary record and one failure become."""
    for name in ("", "voice_assistant", "host_shim"):
        caplog.set_level(logging.WARNING, name)  # So that the levels are put back.

    def render(**options):
        monkeypatch.setattr(logging.root, "handlers", [])
        configure_logging(**{"verbose": False, "as_json": False} | options)
        log = get_logger("voice_assistant.example").bind(session="one")
        log.info("Opened", role="talk\x1b[2J")
        try:
            int(KEY[0])
        except ValueError as error:
            key = KEY  # noqa: F841 (a variable that no traceback may show)
            log.error("Failed", exc_info=error)
        logging.captureWarnings(False)
        shown = capsys.readouterr().err
        assert "\x1b" not in shown and KEY not in shown
        return shown.splitlines()

    return render


def test_by_default_only_a_failure_is_shown_and_on_one_line(render):
    [line] = render()
    assert line.startswith("Failed error=ValueError(") and line.endswith("session=one")


def test_verbose_shows_the_fields_and_the_traceback(render):
    opened, failed, *traceback = render(verbose=True)
    assert "Opened" in opened and "role=" in opened and "session=one" in opened
    assert "Failed" in failed and traceback[0].startswith("Traceback")


def test_json_has_one_record_a_line(render):
    opened, failed = map(json.loads, render(as_json=True))
    assert {"event": "Opened", "level": "info", "session": "one"}.items() <= opened.items()
    assert "ValueError" in failed["exception"]
