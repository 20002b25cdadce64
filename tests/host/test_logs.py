"""What the host and its stores log, and what they never do."""

import logging
import socket
import subprocess
import sys

import pytest

from host_shim import open_host
from host_shim.api import AssistantMessage, SessionBusyError, SessionLostError, StoreError

EMBEDDED = """
import anyio, logging, structlog, sys
from host_shim import open_host
from host_shim.api import AssistantMessage

async def main():
    async with open_host(sys.argv[1], discover=False) as host:
        session = await host.open_session("a")
        session.subscribe(lambda _: 1 / 0)
        await session.append(AssistantMessage(0, "otter"))

anyio.run(main)
assert not structlog.is_configured() and not logging.root.handlers
"""


@pytest.fixture(autouse=True)
def everything_is_logged(caplog):
    caplog.set_level(logging.DEBUG, "host_shim")


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "log.db"
    return request.getfixturevalue("postgres").new_database().replace("@", ":marzipan@")


def whole(caplog):
    return str([vars(record) for record in caplog.records])


async def test_a_session_is_logged_from_claim_to_release_without_secrets(location, caplog):
    async with open_host(location, discover=False) as host:
        await (await host.open_session("a")).append(AssistantMessage(0, "otter"))
    assert [r.message for r in caplog.records if getattr(r, "session", None) == "a"] == [
        f"The session was {step}." for step in ("claimed", "opened", "released", "closed")
    ]
    assert "The store was opened." in caplog.messages
    assert max(record.levelno for record in caplog.records) == logging.INFO
    assert "otter" not in whole(caplog) and "marzipan" not in whole(caplog)


async def test_a_busy_and_a_lost_session_are_logged(location, caplog):
    async with open_host(location) as host, open_host(location) as rival:
        session = await host.open_session("a")
        with pytest.raises(SessionBusyError):
            await rival.open_session("a")
        await host.store.release("a")
        with pytest.raises(SessionLostError):
            await session.append(AssistantMessage(0, "otter"))
    assert [(r.message, r.session, r.error) for r in caplog.records if hasattr(r, "error")] == [
        ("The session could not be opened.", "a", "SessionBusyError"),
        ("The session was lost.", "a", "SessionLostError"),
    ]
    assert "otter" not in whole(caplog) and "marzipan" not in whole(caplog)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_a_store_that_fails_is_logged_without_its_password(tmp_path, caplog, kind):
    (tmp_path / "log.db").write_text("Not a database. " * 100)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        url = f"postgresql://me:marzipan@127.0.0.1:{refusing.getsockname()[1]}/db"
        async with open_host(url if kind == "postgres" else tmp_path / "log.db") as host:
            with pytest.raises(StoreError):
                await host.open_session("a")
    [failure] = [record for record in caplog.records if record.message == "The store failed."]
    assert failure.error == {"sqlite": "DatabaseError", "postgres": "OperationalError"}[kind]
    assert "marzipan" not in whole(caplog)


def test_embedded_it_prints_nothing_and_configures_nothing(tmp_path):
    command = [sys.executable, "-c", EMBEDDED, tmp_path / "log.db"]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
