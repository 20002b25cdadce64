import pytest

from tests.model_server import ModelServer
from voice_assistant.models import build_model, close_model, providers


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def build(server, monkeypatch):
    """`responses:NAME` is `openai:NAME` with the loopback server standing as OpenAI's own."""

    def build(spec, **options):
        if spec.startswith("responses:"):
            monkeypatch.setitem(providers._PROVIDERS, "openai", (server.openai_url, None))
        spec = spec.replace("responses:", "openai:")
        return build_model(spec, base_url=server.openai_url, **options)

    return build


@pytest.fixture(params=["openai", "anthropic", "responses", "google", "openrouter"])
async def model(request, build):
    model = build(f"{request.param}:{'maker/' * (request.param == 'openrouter')}scripted")
    yield model
    await close_model(model)
