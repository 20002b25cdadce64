import pytest

from tests.model_server import ModelServer
from voice_assistant.models import build_model


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture(params=["openai", "anthropic"])
async def model(request, server):
    model = build_model(f"{request.param}:scripted", base_url=server.openai_url)
    yield model
    await model.client.close()
