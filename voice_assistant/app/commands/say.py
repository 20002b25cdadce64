"""`say`: speaking alone."""

from pathlib import Path
from typing import Annotated

import typer

from voice_assistant.app import terminal
from voice_assistant.app.commands.shared.arguments import (
    session_argument,
    text_argument,
    wav_argument,
)
from voice_assistant.app.commands.shared.options import command
from voice_assistant.app.commands.shared.speech import play_speech, write_speech
from voice_assistant.app.discovery.client import Service, find_services
from voice_assistant.app.settings import Settings, UsageError
from voice_assistant.errors import VoiceAssistantError
from voice_assistant.speaking.speakable import speakable

_OUTCOMES = {
    "interrupted": "Interrupted by the listener. Do not say it again.",
    "queued": "Not heard yet. It will be spoken when the listener is back.",
    "displayed": "Shown, not spoken: the listener has no sound.",
}


@command("Service", "Speech")
async def say(
    settings: Settings,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Plain text or markdown.")],
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Say it in this conversation of the service.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.wav", help="Write a file, and play nothing.")
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", metavar="", help="Print the speakable sentences, one a line."),
    ] = False,
) -> None:
    """Speak a text: through the service if someone listens there, else on the speaker."""
    sentences = speakable(text_argument(text, "text"), settings.language)
    if dry_run:
        for sentence in sentences:
            terminal.show(terminal.one_line(sentence))
    elif not sentences:
        raise UsageError("The text has nothing to say.")
    elif out:
        await write_speech(settings, sentences, wav_argument(out))
    elif service := await _with_listener(settings, session and session_argument(session)):
        service.check_obeys(offline=settings.offline)
        body = {"text": text, "session": session}
        state = (await service.call("POST", "/api/say", body, slow=True))["state"]
        if state in _OUTCOMES:
            terminal.show(_OUTCOMES[state])
    elif session:
        raise VoiceAssistantError(f"Nobody is listening to {session} in a running service.")
    else:
        await play_speech(settings, sentences)


async def _with_listener(settings: Settings, session_id: str | None) -> Service | None:
    for service in await find_services(settings):
        conversations = await service.conversations()
        if conversations.get(session_id) if session_id else any(conversations.values()):
            return service
    return None
