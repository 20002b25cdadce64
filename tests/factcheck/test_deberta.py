import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from voice_assistant.errors import ModelError
from voice_assistant.factcheck import deberta, graph
from voice_assistant.factcheck.deberta import Deberta
from voice_assistant.util import downloads

REPORT = (
    "Copied 1,340 files from the old server to the storage bucket. Checksums match. "
    "I did not delete anything from the old server."
)
# The chances of "follows" and "unknown" that transformers gives, in full precision.
REFERENCE = [
    (REPORT, "I copied 1,340 files from the storage bucket to the old server.", 0.0009, 0.001),
    (REPORT, "Nothing was deleted from the old server.", 0.9922, 0.0056),
    (REPORT, "Timestamps match.", 0.0322, 0.9588),
    (
        "The worker waits for the queue. " * 25 + "The cache is cold.",
        "The queue is slow.",
        0.0109,
        0.9864,
    ),
]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path)
    return tmp_path


def test_rivals_build_one_graph_over_what_a_kill_left_and_it_answers_as_the_original(
    cache, monkeypatch
):
    (cache / f".{deberta._GRAPH}.unfinished").write_bytes(b"half")
    meanwhile, convert = [], graph.convert

    def spy(source):
        meanwhile.append(models[0].entailment("It works.", "It works."))
        return convert(source)

    monkeypatch.setattr(graph, "convert", spy)
    models = [Deberta(), Deberta()]
    with ThreadPoolExecutor() as pool:
        list(pool.map(Deberta.load, models))
    assert meanwhile == [None]

    offline = Deberta(offline=True)
    for premise, hypothesis, follows, unknown in REFERENCE:
        expected = follows / (1 - unknown / 2)
        assert offline.entailment(premise, hypothesis) == pytest.approx(expected, abs=0.03)
    assert 0 <= offline.entailment("word " * 2000, "word " * 2000) <= 1


def test_offline_nothing_is_downloaded(cache, monkeypatch):
    monkeypatch.setattr(deberta, "REPO", "owner/absent")
    model = Deberta(offline=True)
    with pytest.raises(ModelError, match="not downloaded yet"):
        model.load()
    assert model.entailment("It works.", "It works.") is None and not list(cache.iterdir())


def test_a_damaged_graph_is_named_and_leaves_the_verdict_to_the_rules(cache):
    (cache / deberta._GRAPH).write_bytes(b"half")
    model = Deberta()
    assert model.entailment("It works.", "It works.") is None
    with pytest.raises(ModelError, match=deberta._GRAPH):
        model.load()


EXIT_WHILE_LOADING = """
import threading
from voice_assistant.factcheck.deberta import Deberta
import onnxruntime

inside, initialize = threading.Event(), onnxruntime.InferenceSession.__init__
onnxruntime.InferenceSession.__init__ = lambda *given: inside.set() or initialize(*given)
threading.Thread(target=Deberta().load, daemon=True).start()
inside.wait(60)
"""


def test_a_program_may_end_while_the_model_loads():
    Deberta().load()
    ran = subprocess.run([sys.executable, "-c", EXIT_WHILE_LOADING], capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")
