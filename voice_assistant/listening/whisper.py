"""Speech to text with Whisper, shaped for short requests that someone is waiting on."""

import os
import threading
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voice_assistant import downloads
from voice_assistant.errors import ModelError
from voice_assistant.listening import SAMPLE_RATE
from voice_assistant.listening.activity import passages
from voice_assistant.listening.audio import Samples
from voice_assistant.listening.model_folder import model_folder

# The encoder's time follows its window. Under 10 s, or with no silence after the speech, Whisper
# repeats itself.
_SHORT_WINDOW, _FULL_WINDOW, _SILENCE_AFTER = 10, 30, 2
_TOKENS_PER_SECOND = 12
_MOST_TOKENS = 224
_MOST_PROMPT_TOKENS = 120
_UNSPACED = ("zh", "yue", "ja", "th", "lo", "my")


class Transcriber:
    """One Whisper model, loaded on first use. Its methods block, and any thread may call them."""

    def __init__(
        self, model: str | None = None, *, language: str = "en", offline: bool = False
    ) -> None:
        self.language = language.lower().replace("_", "-").partition("-")[0]
        self.model = model or ("base.en" if self.language == "en" else "base")
        self._offline = offline
        self._loading = threading.Lock()
        self._whisper: _Whisper | None = None
        self._previewing = threading.Lock()
        self._finals: set[int] = set()

    def load(self) -> None:
        """Download, convert and warm the model, as needed. Raises `ModelError`."""
        self._loaded()

    def transcribe(self, samples: Samples, *, terms: Sequence[str] = ()) -> str:
        """The words spoken, or "" if none were. `terms` are spellings to prefer, best first."""
        self._finals.add(threading.get_ident())
        try:
            return self._words(samples, terms, lambda: True)
        finally:
            self._finals.discard(threading.get_ident())

    def preview(
        self, samples: Samples, *, terms: Sequence[str] = (), wanted: Callable[[], bool]
    ) -> str:
        """`transcribe`, but giving way with "" to any other call, or once it is not `wanted`."""
        if not self._previewing.acquire(blocking=False):
            return ""
        try:
            return self._words(samples, terms, lambda: not self._finals and wanted())
        except _AbandonedError:
            return ""
        finally:
            self._previewing.release()

    def join(self, texts: Iterable[str]) -> str:
        """Consecutive transcripts as one."""
        return ("" if self.language in _UNSPACED else " ").join(filter(None, texts))

    def _words(self, samples: Samples, terms: Sequence[str], wanted: Callable[[], bool]) -> str:
        return self.join(self._loaded().read(part, terms, wanted) for part in passages(samples))

    def _loaded(self) -> "_Whisper":
        with self._loading:
            if self._whisper is None:
                try:
                    folder = model_folder(self.model, offline=self._offline)
                    self._whisper = _Whisper(folder, self.language, self._offline)
                except ModelError:
                    raise
                except Exception as error:
                    cause = downloads.cause(error)
                    message = f"The speech model {self.model} could not be loaded: {cause}"
                    raise ModelError(message) from error
            return self._whisper


class _AbandonedError(Exception):
    """The transcript is no longer wanted."""


@dataclass(frozen=True)
class _Reading:
    text: str
    runaway: bool
    """Whisper repeated itself or did not stop."""
    confidence: float
    """The mean log probability of a token."""
    no_speech: float


class _Whisper:
    def __init__(self, folder: Path, language: str, offline: bool) -> None:
        import tokenizers
        from faster_whisper.feature_extractor import FeatureExtractor
        from faster_whisper.tokenizer import Tokenizer
        from faster_whisper.transcribe import get_suppressed_tokens

        self._model = _open(folder)
        multilingual = self._model.is_multilingual
        if language != "en" and not multilingual:
            raise ValueError(f"it knows only English, and the language is {language}")
        file = folder / "tokenizer.json"
        if not file.is_file():  # CTranslate2's converter copies it only when asked to.
            size = "large-v3" if self._model.n_mels > 80 else "base" if multilingual else "base.en"
            file = downloads.fetch(f"openai/whisper-{size}", file.name, offline=offline)
        tokens = tokenizers.Tokenizer.from_file(str(file))
        if multilingual and tokens.token_to_id(f"<|{language}|>") is None:
            raise ValueError(f"it does not know the language {language}")
        self._tokenizer = Tokenizer(tokens, multilingual, "transcribe", language)
        self._suppressed = get_suppressed_tokens(self._tokenizer, [-1])
        self._features = FeatureExtractor(feature_size=self._model.n_mels)

    def read(self, samples: Samples, terms: Sequence[str], wanted: Callable[[], bool]) -> str:
        """The words in at most 30 s of speech."""
        seconds = len(samples) / SAMPLE_RATE
        window = min(max(_SHORT_WINDOW, int(seconds + 1) + _SILENCE_AFTER), _FULL_WINDOW)
        reading = self._attempt(samples, window, terms, wanted)
        if reading.runaway and (terms or window < _FULL_WINDOW):
            reading = self._attempt(samples, _FULL_WINDOW, (), wanted)
        noise = reading.no_speech > 0.6 and reading.confidence < -1
        return reading.text if not noise and any(map(str.isalnum, reading.text)) else ""

    def _attempt(
        self, samples: Samples, window: int, terms: Sequence[str], wanted: Callable[[], bool]
    ) -> _Reading:
        if not wanted():
            raise _AbandonedError
        padded = np.pad(samples, (0, window * SAMPLE_RATE - len(samples)))
        encoded = _encode(self._model, self._features(padded, padding=0))
        if not wanted():
            raise _AbandonedError
        prompt = self._prompt(terms)
        cap = min(_MOST_TOKENS, 16 + _TOKENS_PER_SECOND * len(samples) // SAMPLE_RATE)
        [result] = self._model.generate(
            encoded,
            [prompt],
            beam_size=1,
            # CTranslate2 generates at most half of this, and at most what the prompt leaves.
            max_length=cap + max(cap, len(prompt)),
            suppress_tokens=self._suppressed,
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens).strip()
        repeats = len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
        return _Reading(
            text, repeats or len(tokens) >= cap, result.scores[0], result.no_speech_prob
        )

    def _prompt(self, terms: Sequence[str]) -> list[int]:
        primer: list[int] = []
        for term in terms:
            tokens = self._tokenizer.encode(f" {term},")
            if len(primer) + len(tokens) > _MOST_PROMPT_TOKENS:
                break
            primer += tokens
        earlier = [self._tokenizer.sot_prev, *primer] if primer else []
        return [*earlier, *self._tokenizer.sot_sequence, self._tokenizer.no_timestamps]


def _open(folder: Path) -> Any:
    import ctranslate2

    def warmed(device: str, compute_type: str) -> Any:
        # A second worker shares the weights, and keeps a final from queueing behind a preview.
        model = ctranslate2.models.Whisper(
            str(folder), device, compute_type=compute_type, intra_threads=_cores(), inter_threads=2
        )
        _encode(model, np.zeros((model.n_mels, 100), np.float32))
        return model

    if ctranslate2.get_cuda_device_count():
        try:
            return warmed("cuda", "auto")
        except (RuntimeError, ValueError):
            pass  # A GPU without its libraries fails only when it is first used.
    return warmed("cpu", "int8")


def _encode(model: Any, features: Samples) -> Any:
    import ctranslate2

    return model.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(features[None])))


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    # Beyond four, counted cores are often shared or slow ones, which hold the others up.
    return min(cores, max(4, min(8, cores // 2)))
