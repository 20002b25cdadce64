import subprocess
import sys

import pytest

from tests.model_server import ModelServer
from voice_assistant.errors import BadInputError
from voice_assistant.models import ModelRouter, build_model, close_model, destination
from voice_assistant.routing import RoutingRequest

PROVIDERS = ["openai", "anthropic", "ollama", "deepseek", "google", "openrouter"]


async def one_request(server, spec, **options):
    server.queue('{"action": "status"}')
    model = build_model(spec, base_url=server.openai_url, **options)
    await ModelRouter(model).route(RoutingRequest("well?"))
    await close_model(model)
    return server.requests[-1]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_local_server_needs_no_key_and_a_name_may_hold_colons(server, provider):
    request = await one_request(server, f"{provider}:org/qwen3:8b", offline=True)
    google = "/v1beta/models/org/qwen3:8b:streamGenerateContent"
    paths = {"anthropic": "/v1/messages", "google": google}
    assert request.path == paths.get(provider, "/v1/chat/completions")
    assert provider == "google" or request.body["model"] == "org/qwen3:8b"


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_another_server_gets_only_the_key_that_was_given(server, provider, monkeypatch):
    for name in map(str.upper, PROVIDERS):
        for suffix in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{name}_{suffix}", "ambient")
        headers = "X-Gateway: ambient\nauthorization: Bearer ambient\nx-api-key: ambient"
        monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", headers)
    keyless = await one_request(server, f"{provider}:org/m")
    keyed = await one_request(server, f"{provider}:org/m", api_key="given\n")
    assert "ambient" not in str([keyless.headers, keyed.headers])
    assert {"given", "Bearer given"} & set(keyed.headers.values())


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google"])
async def test_text_for_a_local_server_avoids_a_proxy(server, provider, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        await one_request(server, f"{provider}:m")
    assert (len(server.requests), proxy.requests) == (1, [])


@pytest.mark.parametrize("provider", ["openai", "anthropic", "deepseek"])
def test_a_providers_own_host_takes_its_key_variable(provider, monkeypatch):
    variable = f"{provider.upper()}_API_KEY"
    with pytest.raises(BadInputError, match=f"needs a key: set {variable}"):
        build_model(f"{provider}:m")
    monkeypatch.setenv(variable, "mine")
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", "http://127.0.0.1:1")
    client = build_model(f"{provider}:m").client
    assert (client.api_key, client.base_url.host) == ("mine", f"api.{provider}.com")
    unencrypted = build_model(f"{provider}:m", base_url=f"http://api.{provider}.com")
    assert unencrypted.client.api_key != "mine"


@pytest.mark.parametrize(
    ("spec", "base_url", "host"),
    [
        ("openai:m", None, "api.openai.com"),
        ("google:m", None, "generativelanguage.googleapis.com"),
        ("openrouter:a/m", None, "openrouter.ai"),
        ("ollama:m", None, None),
        ("ollama:m:120b-cloud", None, "ollama.com"),
        ("openai:m", "http://localhost:8000/v1", None),
        ("openai:m", "http://[::1]:8000/v1", None),
        ("ollama:m", "http://gpu.example:11434/v1", "gpu.example"),
        ("openai:m", "http://127.0.0.1.example/v1", "127.0.0.1.example"),
    ],
)
def test_the_destination_is_named_and_offline_refuses_it(spec, base_url, host):
    assert destination(spec, base_url) == host
    if host:
        with pytest.raises(BadInputError, match=f"would send text to {host}"):
            build_model(spec, base_url=base_url, api_key="k", offline=True)


@pytest.mark.parametrize(
    ("spec", "options", "cause"),
    [
        ("gpt", {}, "PROVIDER:NAME"),
        ("openrouter:gpt", {}, "MAKER/NAME"),
        ("openai:", {}, "PROVIDER:NAME"),
        ("qwen3:8b", {}, "Unknown model provider 'qwen3'"),
        ("openai:m", {"base_url": "localhost:8000"}, "base URL"),
        ("openai:m", {"base_url": "http://localhost:port"}, "base URL"),
        ("ollama:m", {"api_key": "sec\nret"}, "character"),
    ],
)
def test_bad_input_gets_one_line(spec, options, cause):
    with pytest.raises(BadInputError, match=cause) as caught:
        build_model(spec, **options)
    assert "\n" not in str(caught.value)


def test_naming_the_destination_loads_no_client():
    code = (
        "import sys; from voice_assistant.models import destination; destination('openai:m');"
        "print(*{'pydantic_ai', 'openai', 'anthropic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
