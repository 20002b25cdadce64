"""A model on an Ollama server, which must be loaded before it can answer in time."""

import asyncio
from contextlib import suppress

import openai
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile, OpenAIReasoningEffort
from pydantic_ai.providers.ollama import OllamaProvider


class OllamaModel(OpenAIChatModel):
    """Ollama aborts a load when its client leaves, so calls with a deadline may never load it."""

    def __init__(self, name: str, client: openai.AsyncOpenAI) -> None:
        # pydantic-ai does not know that Ollama takes "none" for every model. gpt-oss ignores it.
        lowest: OpenAIReasoningEffort = "low" if "gpt-oss" in name.lower() else "none"
        profile = OpenAIModelProfile(
            openai_chat_streaming_requires_finish_reason=True,
            supports_thinking=True,
            openai_reasoning_efforts=frozenset({lowest, "low", "medium", "high"}),
        )
        super().__init__(name, provider=OllamaProvider(openai_client=client), profile=profile)
        self.loading: asyncio.Task[None] | None = None

    def start_loading(self) -> "asyncio.Task[None]":
        """Have the server load the model, however long that takes. One load runs at a time."""
        if self.loading is None or self.loading.done():
            self.loading = asyncio.create_task(self._load())
        return self.loading

    async def _load(self) -> None:
        url = self.base_url.rstrip("/").removesuffix("/v1") + "/api/generate"
        body = {"model": self.model_name, "stream": False}  # With no prompt it only loads.
        with suppress(openai.APIError):  # The next call fails too, and its caller tells the cause.
            await self.client.post(url, cast_to=bytes, body=body, options={"timeout": None})
