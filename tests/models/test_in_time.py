"""Routing and rewriting have seconds, so their model must not think first, or still be loading."""

import asyncio
import threading

import anyio
import pytest
from pydantic_ai import Agent

from tests.model_server import Call, Reply
from voice_assistant.app.assembly.language_models import LanguageModels
from voice_assistant.app.settings import Settings
from voice_assistant.models import ModelRouter, close_model
from voice_assistant.routing import RoutingRequest
from voice_assistant.testing.clock import until


def thinking(request):
    body = request.body | request.body.get("generationConfig", {})
    keys = ("reasoning_effort", "reasoning", "thinking", "thinkingConfig")
    return next((body[key] for key in keys if key in body), None)


@pytest.mark.filterwarnings("ignore:Model .* is deprecated")  # By the date, as models age.
@pytest.mark.parametrize(
    ("spec", "sent"),
    [
        ("ollama:qwen3:8b", "none"),
        ("ollama:gpt-oss:20b", "low"),
        ("deepseek:deepseek-flash", "none"),
        ("responses:gpt-5.2", {"effort": "none"}),
        ("responses:gpt-4o", None),
        ("openai:Qwen/Qwen3-8B", None),
        ("anthropic:claude-sonnet-5", {"type": "disabled"}),
        ("openrouter:qwen/qwen3-8b", {"effort": "none"}),
        ("google:gemini-3-flash-preview", {"thinking_level": "MINIMAL"}),
    ],
)
async def test_routing_thinks_least_and_the_task_agent_keeps_the_default(server, build, spec, sent):
    model = build(spec)
    server.queue('{"action": "status"}', Reply(calls=[Call("look")]), "Done.")

    def look():
        return "seen"

    await ModelRouter(model).route(RoutingRequest("well?"))
    async with Agent(model, tools=[look]).run_stream("Look.") as run:
        assert await run.get_output() == "Done."
    await close_model(model)
    assert [thinking(request) for request in server.requests] == [sent, None, None]
    assert "seen" in server.requests[-1].tool_results[0]


async def test_openais_own_server_gets_the_responses_api_and_stores_nothing(server, build):
    model = build("responses:m")
    server.queue('{"action": "status"}')
    await ModelRouter(model).route(RoutingRequest("well?"))
    await close_model(model)
    assert (server.requests[0].path, server.requests[0].body["store"]) == ("/v1/responses", False)


async def test_a_call_that_is_cut_off_leaves_ollama_loading_with_no_deadline(server, build):
    model = build("ollama:big")
    server.loaded.clear()
    for count in (1, 2):
        server.queue(Reply(hold=threading.Event()))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(ModelRouter(model).route, RoutingRequest("well?"))
            await until(lambda count=count: len(server.requests) == count)
            tasks.cancel_scope.cancel()
        await until(lambda: server.loads)
    assert server.loads == [{"model": "big", "stream": False}]
    assert not model.loading.done()
    await close_model(model)
    assert model.loading.cancelled()


async def test_the_application_loads_ollama_as_it_opens_and_can_wait_for_that(server):
    settings = Settings(
        model="ollama:quick", task_model="ollama:big", agent="model", base_url=server.openai_url
    )
    models = LanguageModels(settings)
    models.router._model.client.timeout = 0  # The client's own limit does not hold for a load.
    server.loaded.clear()
    async with models.host_lifespan(None):
        await until(lambda: server.loads)
        warm = asyncio.ensure_future(models.warm())
        await asyncio.sleep(0)
        assert not warm.done()
        server.loaded.set()
        await warm
    assert [load["model"] for load in server.loads] == ["quick"]
