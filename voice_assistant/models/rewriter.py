"""The rewrite model: one streamed call turns a report into words to speak."""

import asyncio
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING

import anyio

from host_shim.api import Usage
from voice_assistant.models.agent import AgentModel
from voice_assistant.models.completion import complete, prompt

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from voice_assistant.rewrite import Report


class ModelRewriter:
    """`style` is the user's own guidance on manner, such as "Be terse"."""

    def __init__(self, model: "Model | AgentModel", style: str = "") -> None:
        self._model = model
        self.style = style

    def _instructions(self, report: "Report") -> str:
        parts = [prompt("rewrite")]
        if report.brief:
            parts.append(prompt("brief"))
        if style := self.style.strip():
            parts.append(prompt("style").format(style=style))
        return "\n".join(parts)

    async def rewrite(self, report: "Report") -> AsyncGenerator[str | Usage, None]:
        """Yield the text as it comes, then its usage. After a `ModelError` the text is partial."""
        data = {
            "language": report.language,
            "request": report.request,
            "updates": report.updates,
            "type": report.type,
            "detail": report.detail,
        }
        instructions = self._instructions(report)
        pieces: asyncio.Queue[str | Usage | Exception | None] = asyncio.Queue()
        scope = anyio.CancelScope()

        async def call() -> None:
            try:
                with scope:
                    usage = await complete(self._model, instructions, data, pieces.put_nowait)
                    if usage:
                        pieces.put_nowait(usage)
            except Exception as error:
                pieces.put_nowait(error)
            finally:
                pieces.put_nowait(None)

        # A task of its own, as the call holds cancel scopes and those must not span a yield.
        task = asyncio.create_task(call())
        try:
            while (piece := await pieces.get()) is not None:
                if isinstance(piece, Exception):
                    raise piece
                yield piece
        finally:
            scope.cancel()
            with anyio.CancelScope(shield=True):
                await task
