"""`ask`: one exchange through the whole path."""

from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import anyio
import typer

from host_shim.stores.sqlite import SqliteStore
from voice_assistant.app import terminal
from voice_assistant.app.exchange import Exchange, Printer
from voice_assistant.app.inputs import session_argument, text_argument, wav_argument
from voice_assistant.app.options import Json, command
from voice_assistant.app.settings import Settings, UsageError
from voice_assistant.conversation import new_id
from voice_assistant.errors import BadInputError
from voice_assistant.language import language
from voice_assistant.transports.files import FileTransport

if TYPE_CHECKING:
    from voice_assistant.app.runtime import Runtime


@command("Place", "Agent", "Models", "Speech")
async def ask(
    settings: Settings,
    text: Annotated[str | None, typer.Argument(help="The request, typed.")] = None,
    audio: Annotated[Path | None, typer.Option(metavar="FILE", help="The request, spoken.")] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Continue this session, or create it.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.wav", help="Write the spoken replies here.")
    ] = None,
    as_json: Json = False,
) -> int:
    """Make one request, and follow it until its task ends."""
    if (text is None) == (audio is None):
        raise UsageError('Give one request: ask "run the tests", or ask --audio FILE.')
    request = "" if text is None else text_argument(text, "request")
    session_id = new_id("talk") if session is None else session_argument(session)
    wav = wav_argument(out, source=audio) if out else None
    asked_in, settings = settings.workspace, await _in_own_workspace(settings, session_id)

    from voice_assistant.app.runtime import open_runtime

    printer = None
    transport = FileTransport(wav, lambda notice: terminal.note(notice.message))
    try:
        async with open_runtime(settings) as runtime:
            request = await _hear(runtime, audio) if audio else request
            notices = await _warm(runtime, speaks=wav is not None)
            log = await runtime.host.open_session(session_id)
            printer = Printer(log, settings.language, as_json=as_json)
            first, *rest = runtime.describe(hears=audio is not None, speaks=wav is not None)
            if settings.workspace != asked_in:
                rest.append(f"This session works in {settings.workspace}, not in {asked_in}.")
            for line in (f"Session {session_id}. {first}", *rest, *notices):
                terminal.note(line)
            async with transport.attach(runtime.plugin, session_id) as consumer:
                exchange = Exchange(consumer, printer, partial(_continuation, settings, session_id))
                done = await exchange.run(request, typed=audio is None)
    finally:
        if printer:
            printer.catch_up()  # What the shutdown logged.
    return 0 if done and not transport.missed else 1


async def _in_own_workspace(settings: Settings, session_id: str) -> Settings:
    async with aclosing(SqliteStore(settings.store_path)) as store:
        info = next((each for each in await store.sessions() if each.id == session_id), None)
    if info is None:
        return settings
    if info.parent:
        raise UsageError(f"{session_id} is a task session. Its conversation is {info.parent}.")
    if not await anyio.Path(info.workspace).is_dir():
        raise BadInputError(f"The workspace of {session_id}, {info.workspace}, is gone.")
    return settings.model_copy(update={"workspace": Path(info.workspace)})


async def _hear(runtime: "Runtime", audio: Path) -> str:
    from voice_assistant.app.parts import hear_file

    if words := await hear_file(audio, runtime.transcriber, runtime.vocabulary):
        return words
    raise BadInputError(f"There is no speech in {audio}.")


async def _warm(runtime: "Runtime", *, speaks: bool) -> list[str]:
    """Fails while nothing is stored yet if a model cannot be had. Returns the voice's notices."""
    await runtime.warm(voice=False)
    if not speaks:
        return []
    trial = await runtime.voice.synthesize(language(runtime.settings.language).say("delegated"))
    return [trial.notice] if trial.notice else []


def _continuation(settings: Settings, session_id: str) -> str:
    words = ["voice-assistant", "ask", "--session", session_id, *settings.as_options()]
    return f'{terminal.command_line(words)} "YOUR ANSWER"'
