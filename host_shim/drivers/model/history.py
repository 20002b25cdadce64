"""A model's conversation, kept in the session's log. It only grows."""

from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    ToolCallPart,
    ToolReturnPart,
)

from host_shim.driver import DriverContext

_INTERRUPTED = (
    "Interrupted before a result was recorded. It may have had all, part or none of its effect. "
    "Do not repeat it unless the user asks."
)


class History:
    """The model's messages, stored in the session's log so that they outlive a restart."""

    def __init__(self, context: DriverContext) -> None:
        """Blocks on a long history, so build it in a thread."""
        self._context = context
        self._returned: dict[str, tuple[str, bool]] = {}
        stored = []
        for record in context.remembered():
            if "message" in record:
                stored.append(record["message"])
                self._returned.clear()
            else:
                self._returned[record["call"]] = (record["output"], record["failed"])
        self.messages: list[ModelMessage] = ModelMessagesTypeAdapter.validate_python(stored)

    async def add(self, message: ModelMessage) -> None:
        [stored] = ModelMessagesTypeAdapter.dump_python([message], mode="json")
        await self._context.remember({"message": stored})
        self.messages.append(message)
        self._returned.clear()

    async def note_result(self, call_id: str, output: str, *, failed: bool) -> None:
        """Keep one call's result now, as the step may never finish to record them all."""
        await self._context.remember({"call": call_id, "output": output, "failed": failed})
        self._returned[call_id] = (output, failed)

    async def close_open_calls(self) -> None:
        """Answer the calls that a cancel, an error or a kill left open. Providers insist on it."""
        answered = set()
        for message in reversed(self.messages):
            if isinstance(message, ModelResponse):
                calls = [call for call in message.tool_calls if call.tool_call_id not in answered]
                if calls:
                    await self.add(ModelRequest([self._result(call) for call in calls]))
                return
            answers = (p for p in message.parts if isinstance(p, ToolReturnPart | RetryPromptPart))
            answered |= {part.tool_call_id for part in answers}

    def _result(self, call: ToolCallPart) -> ToolReturnPart:
        output, failed = self._returned.get(call.tool_call_id, (_INTERRUPTED, True))
        return ToolReturnPart(
            call.tool_name, output, call.tool_call_id, outcome="failed" if failed else "success"
        )
