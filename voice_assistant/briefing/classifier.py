"""Sorts texts into classes that it learns from examples, by kernel ridge regression.

The nearest example is a poor guide: an embedder puts "the tests fail" right beside "the tests
pass". Regression weighs the examples against each other, so that their subjects cancel out. It
needs only similarities, which is all that an `Embedder` gives. Shared words and word pairs are
a second similarity, and the only one when there is no embedder.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from operator import mul
from typing import get_args

from host_shim.api import Embedder
from voice_assistant.briefing.wording import Topic, WordClass, examples, members, tokens
from voice_assistant.text.stems import uninflected

Scores = dict[str, float]
"""By class: near 1 for a text like its examples, near 0 for one like the others."""

_RIDGE = 0.5
_EMBEDDER_WEIGHT = 0.5
_NEGATION_REACH = 3
_CLASSES: tuple[WordClass, ...] = ("negation", "modal", "aspect")
_MAX_CHARACTERS = 600
_KEPT_CLASSIFIERS = 20

_fitting = threading.Lock()
_fitted: dict[tuple[Topic, int], "_Classifier"] = {}


def scores(topic: Topic, text: str, embedder: Embedder | None = None) -> Scores:
    return _classifier(topic, embedder).scores(text[:_MAX_CHARACTERS])


def classify(topic: Topic, text: str, embedder: Embedder | None = None) -> str:
    return best(scores(topic, text, embedder))


def best(found: Scores) -> str:
    return max(found, key=found.__getitem__)


def prepare(embedder: Embedder | None) -> None:
    """Learn from the examples now. Otherwise the first brief waits some seconds for that."""
    for topic in get_args(Topic):
        _classifier(topic, embedder)
        _classifier(topic, None)


def _classifier(topic: Topic, embedder: Embedder | None) -> "_Classifier":
    if embedder is None:  # Quick, and must not wait behind a model.
        return _by_words(topic)
    key = topic, id(embedder)  # The classifier holds its embedder, so the id is not used again.
    if found := _fitted.get(key):
        return found
    with _fitting:
        if key not in _fitted:
            if len(_fitted) >= _KEPT_CLASSIFIERS:
                _fitted.clear()
            _fitted[key] = _Classifier(examples(topic), embedder)
        return _fitted[key]


@cache
def _by_words(topic: Topic) -> "_Classifier":
    return _Classifier(examples(topic), None)


class _Classifier:
    def __init__(self, labelled: list[tuple[str, str]], embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._texts = [text for _, text in labelled]
        self._holders: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            for feature, weight in _features(text).items():
                self._holders[feature].append((index, weight))
        factor = _cholesky([self._similarities(text) for text in self._texts])
        names = [name for name, _ in labelled]
        # A text that is like no example gets each class's share of them.
        self._shares = {name: names.count(name) / len(names) for name in names}
        self._weights = {
            name: _solve(factor, [(each == name) - share for each in names])
            for name, share in self._shares.items()
        }

    def scores(self, text: str) -> Scores:
        alike = self._similarities(text)
        return {
            name: self._shares[name] + _dot(weights, alike)
            for name, weights in self._weights.items()
        }

    def _similarities(self, text: str) -> list[float]:
        alike = [0.0] * len(self._texts)
        if self._embedder is not None:
            alike = [_EMBEDDER_WEIGHT * s for s in self._embedder.similarities(text, self._texts)]
        for feature, weight in _features(text).items():
            for index, other in self._holders.get(feature, ()):
                alike[index] += weight * other
        return alike


def _features(text: str) -> dict[str, float]:
    """Words, word pairs and classes of grammar as a unit vector. A negated word is another word."""
    said = tokens(text)
    stems = ["0" if word.isdigit() else uninflected(word) for word in said]
    found = {" ".join(pair): 0.7 for pair in pairwise(["^", *stems, "$"])}
    reach = 0
    for word, stem in zip(said, stems, strict=True):
        found["-" + stem if reach > 0 else stem] = 1.0
        reach = _NEGATION_REACH if (word,) in members("negation") else reach - 1
    for name in _CLASSES:
        if any((word,) in members(name) for word in said):
            found[f"<{name}>"] = 1.2
    if "<negation>" in found and said[0] == "i":
        found["<own negation>"] = 1.2
    length = math.hypot(*found.values())
    return {feature: weight / length for feature, weight in found.items()}


def _dot(left: Sequence[float], right: Sequence[float]) -> float:
    return float(sum(map(mul, left, right)))


def _cholesky(matrix: list[list[float]]) -> list[list[float]]:
    """The lower factor of the matrix with the ridge added. The core may not import NumPy."""
    factor: list[list[float]] = []
    for index, values in enumerate(matrix):
        row = _forward(factor, values)
        row.append(math.sqrt(max(values[index] - _dot(row, row), 0) + _RIDGE))
        factor.append(row)
    return factor


def _forward(factor: list[list[float]], values: list[float]) -> list[float]:
    solved: list[float] = []
    for row, value in zip(factor, values, strict=False):
        solved.append((value - _dot(row, solved)) / row[-1])
    return solved


def _solve(factor: list[list[float]], values: list[float]) -> list[float]:
    solved = _forward(factor, values)
    for index, row in reversed(list(enumerate(factor))):
        solved[index] /= row[-1]
        for column in range(index):
            solved[column] -= row[column] * solved[index]
    return solved
