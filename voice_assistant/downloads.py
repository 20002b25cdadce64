"""Model files: fetched from Hugging Face on first use, then read from the cache with no network."""

import os
from pathlib import Path

import platformdirs

from voice_assistant.errors import ModelError

# ONNX Runtime's telemetry is on unless this is set before it loads, and every model comes by here.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("voice-assistant", appauthor=False)


def fetch(repo: str, filename: str, *, offline: bool = False) -> Path:
    """The file's local path. The hub client shows progress and puts only whole files in place."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repo, filename)
    if isinstance(cached, str):
        return Path(cached)
    if offline:
        raise ModelError(f"The model {repo} is not downloaded yet. Run once without --offline.")
    try:
        return Path(hf_hub_download(repo, filename))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"The model {repo} could not be downloaded: {cause}") from error
