import pytest

from voice_assistant.routing.embedder import MiniLM


@pytest.fixture(scope="session")
def minilm():
    return MiniLM()


@pytest.fixture(params=["MiniLM", "no embedder"])
def embedder(request, minilm):
    return minilm if request.param == "MiniLM" else None
