"""What a sentence does in a report, judged by its likeness to examples."""

import math
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

from host_shim.api import Embedder
from voice_assistant.text.stems import stem
from voice_assistant.text.words import words


@cache
def _examples() -> dict[str, list[str]]:
    source = files("voice_assistant.briefing") / "examples.toml"
    return tomllib.loads(source.read_text(encoding="utf-8"))


@lru_cache(maxsize=2048)
def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


def overlaps(text: str, candidates: Sequence[str]) -> list[float]:
    own = _stems(text)
    return [len(own & s) / math.sqrt(len(own) * len(s) or 1) for s in map(_stems, candidates)]


def role(sentence: str, embedder: Embedder | None) -> str:
    labelled = [(name, text) for name, texts in _examples().items() for text in texts]
    texts = [text for _, text in labelled]
    scores = overlaps(sentence, texts)
    if embedder:
        scores = [
            a + b for a, b in zip(scores, embedder.similarities(sentence, texts), strict=True)
        ]
    best = max(range(len(texts)), key=scores.__getitem__)
    return labelled[best][0] if scores[best] > (0.7 if embedder else 0.35) else "detail"
