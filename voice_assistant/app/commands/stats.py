"""`stats`: latencies, tokens and cost."""

from typing import Annotated

import msgspec
import typer

from host_shim.api import Event
from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.options import Json, command
from voice_assistant.app.commands.shared.reading import conversations, known_session, open_reader
from voice_assistant.app.settings import Settings
from voice_assistant.log.timings import Summary, summarize


@command("Store")
async def stats(
    settings: Settings,
    session: Annotated[
        str | None, typer.Argument(metavar="ID", help="One conversation, and not the latest ones.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The N most recent.")] = 100,
    as_json: Json = False,
) -> None:
    """Show how long each stage of a turn takes, and the tokens and cost."""
    events: list[Event] = []
    async with open_reader(settings) as archive:
        if session is None:
            chosen = await conversations(archive, limit)
        else:
            chosen = [await known_session(archive, session)]
        for info in chosen:
            for each in (info, *await archive.children(info.id)):
                events += await archive.read(each.id)
    summary = summarize(events)
    if as_json:
        terminal.show_json(msgspec.json.encode(summary))
    else:
        terminal.show("\n".join(_lines(summary, len(chosen))))


def _lines(summary: Summary, sessions: int) -> list[str]:
    cost = "unknown" if summary.cost is None else f"${summary.cost:.4f}"
    lines = [
        f"Conversations  {sessions:,}",
        f"Turns          {summary.turns:,}",
        f"Tokens         {summary.input_tokens:,} in, {summary.output_tokens:,} out",
        f"Cost           {cost}",
    ]
    if summary.stages:
        lines += ["", f"{'Stage':<13}{'turns':>7}{'p50 ms':>9}{'p95 ms':>9}"]
    for name, stage in summary.stages.items():
        lines.append(f"{name:<13}{stage.count:>7,}{stage.p50:>9,}{stage.p95:>9,}")
    return lines
