"""What the service keeps in the data folder, readable by its owner alone."""

import os
import re
import secrets
import tempfile
from pathlib import Path

from filelock import FileLock

from voice_assistant.app.settings import Settings
from voice_assistant.errors import BadInputError


def load_token(settings: Settings) -> str:
    """The token that was set, else the one kept from earlier runs, else a new one."""
    if settings.token:
        return _checked(settings.token.get_secret_value(), "The token")
    path = settings.data_dir / "token"
    with locked(path):
        if not path.exists():
            write_private(path, f"{secrets.token_urlsafe(24)}\n".encode())
        kept = path.read_text(encoding="utf-8-sig", errors="replace")
    return _checked(kept.strip(), f"The token in {path}")


def locked(path: Path) -> FileLock:
    """Keeps two services that start together from each making their own."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(f"{path}.lock", timeout=10, mode=0o600)


def write_private(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def _checked(token: str, name: str) -> str:
    if not re.fullmatch(r"[!-~]+", token):
        raise BadInputError(f"{name} must be printable ASCII, not empty and with no spaces.")
    return token
