"""When the application loads the fact check's model, and what happens without it."""

import threading

import pytest

from tests.model_server import ModelServer
from voice_assistant.factcheck import deberta
from voice_assistant.factcheck.deberta import Deberta

DETAIL = "I copied the files from the laptop to the server."
SWAPPED = "I copied the files from the server to the laptop."


@pytest.fixture
def rewriting():
    with ModelServer(lambda _: SWAPPED) as model:
        yield "--rewrite-model", "ollama:any", "--base-url", model.openai_url


@pytest.fixture
def absent(monkeypatch):
    monkeypatch.setattr(deberta, "REPO", "owner/absent")
    monkeypatch.setattr(deberta, "_GRAPH", "absent.onnx")


def test_a_swapped_relation_is_stopped(run, rewriting):
    [answer] = run("rewrite", DETAIL, "--json", *rewriting).json
    assert (answer["verdict"], answer["text"]) == ("rejected", DETAIL)


def test_without_the_model_that_is_said_once_and_the_rules_check(run, rewriting, absent):
    ran = run("rewrite", "I copied nothing.", "--json", "--offline", *rewriting)
    assert ran.json[0]["verdict"] == "rejected"
    assert ran.err.count("checked by simple rules") == 1 and "not downloaded yet" in ran.err


def test_no_report_waits_for_the_download_and_none_begins_without_a_rewrite_model(
    run, rewriting, absent, monkeypatch
):
    began, over = threading.Event(), threading.Event()
    monkeypatch.setattr(Deberta, "load", lambda _: began.set() or over.wait())
    assert run("ask", "run the tests").code == 0 and not began.is_set()
    try:
        assert "passed" in run("ask", "run the tests", *rewriting).out and began.is_set()
    finally:
        over.set()
