"""Sentences spoken outside a conversation: into a file, or on this machine's speaker."""

from collections.abc import AsyncIterator, Callable
from contextlib import closing

import anyio

from host_shim.clock import SystemClock
from voice_assistant.app import terminal
from voice_assistant.app.settings import Settings
from voice_assistant.errors import VoiceError
from voice_assistant.speaking import SAMPLE_RATE
from voice_assistant.transports.files import WavFile

_BLOCK_BYTES = 2 * SAMPLE_RATE // 10
"""A tenth of a second, so that Ctrl-C is obeyed at once."""


async def write_speech(
    settings: Settings,
    sentences: list[str],
    wav: WavFile,
    on_notice: Callable[[str], None] = terminal.note,
) -> None:
    # All of it first, so that a voice that fails leaves an existing file as it was.
    sounds = [pcm async for pcm in _synthesized(settings, sentences, on_notice)]
    with closing(wav):
        await anyio.to_thread.run_sync(wav.begin)
        for pcm in sounds:
            await anyio.to_thread.run_sync(wav.add, pcm)


async def play_speech(settings: Settings, sentences: list[str]) -> None:
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        advice = "Install the extra talk and PortAudio, open the page, or use --out FILE.wav."
        raise VoiceError(f"Cannot play sound: {error}. {advice}") from None
    try:
        with sounddevice.RawOutputStream(SAMPLE_RATE, channels=1, dtype="int16") as speaker:
            async for pcm in _synthesized(settings, sentences, terminal.note):
                for start in range(0, len(pcm), _BLOCK_BYTES):
                    await anyio.to_thread.run_sync(speaker.write, pcm[start : start + _BLOCK_BYTES])
    except sounddevice.PortAudioError as error:
        advice = "Open the page, or use --out FILE.wav."
        raise VoiceError(f"Cannot use the speaker: {error}. {advice}") from None


async def _synthesized(
    settings: Settings, sentences: list[str], on_notice: Callable[[str], None]
) -> AsyncIterator[bytes]:
    from voice_assistant.app.assembly import parts

    voice = parts.voice(settings, SystemClock())
    if voice.sends_text_to:
        on_notice(f"Leaves this machine: the text goes to {voice.sends_text_to}.")
    for sentence in sentences:
        audio = await voice.synthesize(sentence)
        if audio.notice:
            on_notice(audio.notice)
        yield audio.pcm
