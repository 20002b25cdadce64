"""Model files: fetched from Hugging Face on first use, then read from the cache with no network."""

import os
from pathlib import Path

import platformdirs

from voice_assistant.errors import ModelError, cause_of

# These libraries read their switches once, as they load, and every model comes by here first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("voice-assistant", appauthor=False)


def fetch(repo: str, filename: str, *, offline: bool = False) -> Path:
    """The file's local path. The hub client shows progress and puts only whole files in place."""
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(repo, filename)
    if isinstance(cached, str):
        return Path(cached)
    if offline:
        raise ModelError(f"The model {repo} is not downloaded yet. Run once without --offline.")
    try:
        # A download retries an unreachable hub for minutes. This question is asked only once.
        hub.get_hf_file_metadata(hub.hf_hub_url(repo, filename))
        return Path(hub.hf_hub_download(repo, filename))
    except Exception as error:
        raise ModelError(f"The model {repo} could not be downloaded: {cause_of(error)}") from error
