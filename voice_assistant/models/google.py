"""A model on Google's Gemini API."""

import httpx2
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider


class GeminiModel(GoogleModel):
    """Keeps its HTTP client, as Google's library does not close one that it was given."""

    def __init__(self, name: str, url: str, key: str, http_client: httpx2.AsyncClient) -> None:
        root = url.removesuffix("/v1beta").removesuffix("/v1")  # The library adds the version.
        provider = GoogleProvider(api_key=key, base_url=root, http_client=http_client)
        super().__init__(name, provider=provider)
        self.http_client = http_client
