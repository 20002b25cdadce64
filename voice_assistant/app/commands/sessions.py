"""`sessions`: what the store holds."""

from collections.abc import Sequence
from contextlib import aclosing
from datetime import datetime
from typing import Annotated

import msgspec
import typer

from host_shim.api import SessionInfo
from host_shim.stores import Row
from host_shim.stores.sqlite import SqliteStore
from voice_assistant.app import terminal
from voice_assistant.app.options import Json, command
from voice_assistant.app.settings import Settings
from voice_assistant.events import UtteranceEnd
from voice_assistant.models.agent import SESSION_PREFIX

_TITLE_LENGTH = 70


@command("Place")
async def sessions(
    settings: Settings,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only the N most recent.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the conversations, the most recent first."""
    async with aclosing(SqliteStore(settings.store_path)) as store:
        stored = await store.sessions()
        if as_json:
            for info in stored[:limit]:
                terminal.show_json(msgspec.json.encode(info))
            return
        talks = [s for s in stored if not s.parent and not s.id.startswith(SESSION_PREFIX)]
        for info in talks[:limit]:
            _show(info, _title(await store.read(info.id)), stored)
    if not talks:
        terminal.note(f"There are no conversations in {settings.store_path}.")


def _show(info: SessionInfo, title: str, stored: Sequence[SessionInfo]) -> None:
    terminal.show(title, label=f"{info.id}  ", colour="cyan")
    facts = [f"{datetime.fromtimestamp(info.updated / 1000):%Y-%m-%d %H:%M}", info.workspace]
    if workers := [each.id for each in stored if each.parent == info.id]:
        facts.append(f"tasks in {', '.join(workers)}")
    terminal.show(terminal.one_line("  ".join(facts)), label="  ", dim=True)


def _title(rows: Sequence[Row]) -> str:
    said = (msgspec.json.decode(row[3]) for row in rows if row[0] == UtteranceEnd.event_type)
    first = next((end["text"] for end in said if end["role"] == "user"), "(nothing said)")
    title = terminal.one_line(first)
    return title if len(title) <= _TITLE_LENGTH else f"{title[: _TITLE_LENGTH - 1]}…"
