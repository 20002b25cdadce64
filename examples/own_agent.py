"""Talk to your own pydantic-ai agent and its tools. Each line that you type is one utterance.

python examples/own_agent.py ollama:qwen3:8b
python examples/own_agent.py openai:NAME --base-url http://127.0.0.1:8000/v1
"""

import argparse
import sys
from functools import partial

import anyio
from pydantic_ai import Agent

from host_shim import AgentOptions, open_host
from host_shim.drivers.model import model_driver
from voice_assistant import Consumer, VoicePlugin
from voice_assistant.events import UtteranceEnd
from voice_assistant.models.providers import build_model

shopping_list = ["bread"]
agent = Agent(instructions="You keep the household's shopping list.")


@agent.tool_plain(metadata={"read_only": True})  # Runs at once.
def read_list() -> list[str]:
    return shopping_list


@agent.tool_plain  # Acts, so it waits until the line that announces it has been heard.
def add_item(item: str) -> str:
    shopping_list.append(item)
    return f"Added {item}."


@agent.tool_plain(requires_approval=True)  # Runs only after the user's yes.
def empty_the_list() -> str:
    shopping_list.clear()
    return "The list is empty."


class Screen:
    """A transport with no speaker. The words are printed from the log instead."""

    output = "text"

    async def send(self, frame: object) -> None:
        pass


async def converse(voice: Consumer) -> None:
    async def show() -> None:
        async for event in voice.events():
            if isinstance(event.data, UtteranceEnd) and event.data.role == "assistant":
                print(event.data.text, flush=True)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(show)
        async for line in anyio.wrap_file(sys.stdin):
            if line.strip():
                await voice.route_transcription(line)
                await voice.settled()
        tasks.cancel_scope.cancel()


async def main(model: str, base_url: str | None) -> None:
    plugin = VoicePlugin()
    driver = partial(model_driver, agent=agent, model=build_model(model, base_url=base_url))
    options = AgentOptions(".", preset="shopping")
    async with (
        open_host("shopping.db", plugins=[plugin], agent=options, drivers={"shopping": driver}),
        plugin.attach(Screen()) as voice,
    ):
        await converse(voice)
    print("On the list:", shopping_list)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="PROVIDER:NAME")
    parser.add_argument("--base-url")
    arguments = parser.parse_args()
    anyio.run(main, arguments.model, arguments.base_url)
