"""Checks on a command's arguments, made before anything is stored."""

from pathlib import Path

from host_shim.api import HostError
from host_shim.session import check_session_id
from voice_assistant.app.settings import UsageError
from voice_assistant.errors import BadInputError
from voice_assistant.transports.files import WavFile
from voice_assistant.util.limits import check_text


def text_argument(text: str, name: str) -> str:
    try:
        return check_text(text, name)
    except BadInputError as error:
        raise UsageError(str(error)) from None


def session_argument(session_id: str) -> str:
    try:
        return check_session_id(session_id)
    except HostError as error:
        raise UsageError(str(error)) from None


def wav_argument(out: Path, *, source: Path | None = None) -> WavFile:
    if out.suffix.lower() != ".wav":
        raise UsageError(f"--out writes WAV, so {out} must end in .wav.")
    wav = WavFile(out)
    if source and source.exists() and out.exists() and out.samefile(source):
        raise UsageError(f"--out would overwrite the request in {source}.")
    return wav
