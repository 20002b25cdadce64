"""`say`: speaking alone."""

from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import anyio
import typer

from host_shim.clock import SystemClock
from voice_assistant.app import terminal
from voice_assistant.app.inputs import text_argument, wav_argument
from voice_assistant.app.options import command
from voice_assistant.app.settings import Settings, UsageError
from voice_assistant.errors import VoiceError
from voice_assistant.speaking import SAMPLE_RATE
from voice_assistant.speaking.speakable import speakable

_BLOCK_BYTES = 2 * SAMPLE_RATE // 10
"""A tenth of a second, so that Ctrl-C is obeyed at once."""


@command("Speech")
async def say(
    settings: Settings,
    text: Annotated[str, typer.Argument(help="Plain text or markdown.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.wav", help="Write a file, and play nothing.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the speakable sentences, one a line.")
    ] = False,
) -> None:
    """Speak a text."""
    sentences = speakable(text_argument(text, "text"), settings.language)
    if dry_run:
        for sentence in sentences:
            terminal.show(terminal.one_line(sentence))
    elif not sentences:
        raise UsageError("The text has nothing to say.")
    elif out:
        wav = wav_argument(out)
        # All of it first, so that a voice that fails leaves an existing file as it was.
        sounds = [pcm async for pcm in _synthesized(settings, sentences)]
        with closing(wav):
            await anyio.to_thread.run_sync(wav.begin)
            for pcm in sounds:
                await anyio.to_thread.run_sync(wav.add, pcm)
    else:
        await _play(_synthesized(settings, sentences))


async def _synthesized(settings: Settings, sentences: list[str]) -> AsyncIterator[bytes]:
    from voice_assistant.app import parts

    voice = parts.voice(settings, SystemClock())
    if voice.sends_text_to:
        terminal.note(f"Leaves this machine: the text goes to {voice.sends_text_to}.")
    for sentence in sentences:
        audio = await voice.synthesize(sentence)
        if audio.notice:
            terminal.note(audio.notice)
        yield audio.pcm


async def _play(sounds: AsyncIterator[bytes]) -> None:
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        advice = "Install voice-assistant[talk] and PortAudio, or use --out FILE.wav."
        raise VoiceError(f"Cannot play sound: {error}. {advice}") from None
    try:
        with sounddevice.RawOutputStream(SAMPLE_RATE, channels=1, dtype="int16") as speaker:
            async for pcm in sounds:
                for start in range(0, len(pcm), _BLOCK_BYTES):
                    await anyio.to_thread.run_sync(speaker.write, pcm[start : start + _BLOCK_BYTES])
    except sounddevice.PortAudioError as error:
        raise VoiceError(f"Cannot use the speaker: {error}. Use --out FILE.wav.") from None
