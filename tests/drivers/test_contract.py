"""The driver suite, on all three drivers."""

import re
from functools import partial

import pytest
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from host_shim.drivers.acp import acp_driver
from host_shim.drivers.commands import commands_driver
from host_shim.drivers.model import model_driver
from tests.drivers.acp_rig import dsh_environment
from tests.model_server import Call, ModelServer, Reply
from voice_assistant.testing.suites import DriverSuite


def obey(request):
    """A model that runs the target it was last asked for, reports if it can, and stops."""
    asked, called = None, 0
    for message in request.messages:
        if message.role == "user" and (targets := re.findall(r"Run make (\w+)", message.text)):
            asked, called = f"make {targets[-1]}", 0
        called += len(message.calls)
    if called == 0 and "bash" in request.tool_names:
        # Not every machine has a sandbox, and the harness then runs no command unasked.
        outside = {"sandbox_permissions": "danger-full-access", "justification": "To run make."}
        return Reply(calls=[Call("bash", {"command": asked, "description": "Run it", **outside})])
    if called == 0:
        return Reply(calls=[Call("run_command", {"name": asked})])
    if called == 1 and "tell_user" in request.tool_names:
        return Reply(calls=[Call("tell_user", {"type": "result", "detail": f"I tried {asked}."})])
    return "That is all."


class TestDrivers(DriverSuite):
    @pytest.fixture(params=["commands", "model", "dsh"])
    async def driver(self, request, tmp_path, program):
        program("make")
        if request.param == "dsh":
            pytest.importorskip("deepseek_harness_runtime")
        with ModelServer(obey) as server:
            async with AsyncOpenAI(base_url=server.openai_url, api_key="x") as client:
                model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=client))
                drivers = {
                    "commands": commands_driver,
                    "model": partial(model_driver, model=model),
                    "dsh": partial(acp_driver, env=dsh_environment(tmp_path, server)),
                }
                yield request.param, drivers[request.param]
