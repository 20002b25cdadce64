import pytest

from voice_assistant.routing.embedder import MiniLM


@pytest.fixture(scope="session")
def embedder():
    model = MiniLM()
    model.load()
    return model
