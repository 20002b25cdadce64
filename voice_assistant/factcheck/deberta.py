"""The entailment model, on ONNX Runtime. Its graph is built from the checkpoint on first use."""

import atexit
import os
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from voice_assistant.errors import ModelError, cause_of
from voice_assistant.util import downloads
from voice_assistant.util.cores import usable_cores

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

REPO = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# From its config.json.
_HEADS, _BUCKETS, _MAX_TOKENS = 12, 256, 512
_GRAPH = f"{REPO.replace('/', '--')}.1.onnx"
"""Raise the number when the graph changes, so that cached ones are built again."""
_OTHER_DOWNLOAD_SECONDS = 3600
_EXIT_SECONDS = 30


class Deberta:
    """A `Judge` for English. Only `load` downloads, so a check never waits for the network."""

    def __init__(self, *, offline: bool = False) -> None:
        self._offline = offline
        self._graph = downloads.cache_folder() / _GRAPH
        self._lock = threading.Lock()
        # Python aborts if it exits while a background thread is inside ONNX Runtime.
        atexit.register(self._lock.acquire, timeout=_EXIT_SECONDS)
        self._parts: tuple[Tokenizer, InferenceSession] | None = None
        self._broken = False

    def load(self) -> None:
        """Fetch, convert and load the model now, or raise `ModelError`."""
        try:
            downloads.fetch(REPO, "tokenizer.json", offline=self._offline)
            if not self._graph.is_file():
                self._install()
            self._loaded()
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class.
            cause = cause_of(error)
            raise ModelError(f"The model in {self._graph} could not be loaded: {cause}") from error

    def entailment(self, premise: str, hypothesis: str) -> float | None:
        """None until the model is on disk, and if it cannot be loaded. `load` tells why."""
        if self._broken or not (self._parts or self._graph.is_file()):
            return None
        try:
            tokenizer, session = self._loaded()
        except Exception:
            self._broken = True
            return None
        inputs = _inputs(tokenizer.encode(premise, hypothesis).ids)
        with self._lock:
            follows, unknown, contradicts = session.run(None, inputs)[0][0]
        # A free but true rewording often draws "unknown", so that counts half.
        return float(follows / (follows + unknown / 2 + contradicts))

    def _loaded(self) -> "tuple[Tokenizer, InferenceSession]":
        with self._lock:
            if self._parts is None:
                self._parts, self._broken = _open(self._graph), False
            return self._parts

    def _install(self) -> None:
        """The graph appears whole or not at all. The lock of a killed process ends with it."""
        from voice_assistant.factcheck.graph import convert

        unfinished = self._graph.with_name(f".{_GRAPH}.unfinished")
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(unfinished.with_suffix(".lock"), timeout=_OTHER_DOWNLOAD_SECONDS):
            if self._graph.is_file():
                return
            graph = convert(partial(downloads.fetch, REPO, offline=self._offline))
            with unfinished.open("wb") as file:
                file.write(graph)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(self._graph)


def _open(graph: Path) -> "tuple[Tokenizer, InferenceSession]":
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(downloads.fetch(REPO, "tokenizer.json", offline=True)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    # The voice works at the same time, and gets the other cores.
    options.intra_op_num_threads = min(max(usable_cores() // 2, 1), 4)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The arena would keep the memory of the longest text for ever.
    options.enable_cpu_mem_arena = False
    return tokenizer, onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _inputs(ids: list[int]) -> "dict[str, NDArray[np.int64]]":
    """`rows` has the position table's row for each distance between two tokens, and `distances`
    indexes it for each pair. Near distances have a row each. Far ones share, on a log scale."""
    import numpy as np

    near, places = _BUCKETS // 2, np.arange(len(ids), dtype=np.int64)
    apart = np.arange(1 - len(ids), len(ids))
    share = np.log(np.maximum(abs(apart), near) / near) / np.log((_MAX_TOKENS - 1) / near)
    rows = np.where(
        abs(apart) <= near, apart, np.sign(apart) * (near + np.ceil(share * (near - 1)))
    )
    return {
        "ids": np.array(ids, dtype=np.int64),
        "rows": rows.astype(np.int64) + _BUCKETS,
        "distances": np.tile(places[:, None] - places + len(ids) - 1, (_HEADS, 1, 1)),
    }
