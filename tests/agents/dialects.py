"""Each agent's model API: how to read its requests, and how to stream a step back to it."""

import json
from dataclasses import dataclass

from tests.agents.script import Own, Run, Say, Use, Write

# Every reply reports these. The cached tokens are among the input tokens.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 110, 100, 7


@dataclass
class Item:
    """A piece of a conversation. Its role is system, user, assistant, call, result or picture."""

    role: str
    text: str


def _event(kind, **data):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if "text" in part)


class Anthropic:
    route = "/messages"

    def items(self, body):
        yield Item("system", _text(body.get("system")))
        for message in body["messages"]:
            content = message["content"]
            for part in [{"text": content}] if isinstance(content, str) else content:
                match part:
                    case {"type": "tool_use"}:
                        yield Item("call", json.dumps([part["name"], part["input"]]))
                    case {"type": "tool_result"}:
                        yield Item("result", _text(part.get("content")))
                    case {"type": "image"}:
                        yield Item("picture", part["source"]["data"])
                    case {"text": text}:
                        yield Item(message["role"], text)

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools") or ()]

    def is_side_call(self, body):
        return "json_schema" in json.dumps(body.get("output_config"))

    def call(self, step):
        match step:
            case Use(tool, arguments):
                return f"mcp__hostshim__{tool}", arguments
            case Run(command):
                return "Bash", {"command": command}
            case Write(path, text):
                return "Write", {"file_path": str(path), "content": text}
        return step.tool, step.arguments

    def stream(self, step, body):
        if isinstance(step, Say):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        else:
            name, arguments = self.call(step)
            block = {"type": "tool_use", "id": step.id, "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        usage = {
            "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
            "cache_read_input_tokens": CACHED_TOKENS,
            "cache_creation_input_tokens": 0,
            "output_tokens": OUTPUT_TOKENS,
        }
        head = {"id": f"msg_{step.id}", "type": "message", "role": "assistant", "content": []}
        stop = {"stop_reason": "end_turn" if isinstance(step, Say) else "tool_use"}
        yield _event("message_start", message={**head, "model": body["model"], "usage": usage})
        yield _event("content_block_start", index=0, content_block=block)
        yield _event("content_block_delta", index=0, delta=delta)
        yield _event("content_block_stop", index=0)
        yield _event("message_delta", delta=stop, usage=usage)
        yield _event("message_stop")


class Responses:
    route = "/responses"

    def items(self, body):
        yield Item("system", body.get("instructions") or "")
        for item in body["input"]:
            kind = item.get("type", "message")
            if kind.endswith("_call"):
                arguments = item.get("arguments") or item.get("input")
                yield Item("call", json.dumps([item.get("name"), arguments]))
            elif kind.endswith("_call_output"):
                yield Item("result", _text(item["output"]))
            elif kind == "message":
                role = "system" if item["role"] == "developer" else item["role"]
                for part in item["content"]:
                    picture = part.get("image_url", "").partition(",")[2]
                    yield Item("picture", picture) if picture else Item(role, part["text"])

    def tools(self, body):
        return [tool.get("name", tool["type"]) for tool in body.get("tools") or ()]

    def is_side_call(self, body):
        return "format" in (body.get("text") or {})

    def call(self, step):
        match step:
            case Use(tool, arguments):
                return {"namespace": "mcp__hostshim", **self.call(Own(tool, arguments))}
            case Run(command, escalate):
                leave = {"sandbox_permissions": "require_escalated", "justification": "To run it."}
                arguments = {"cmd": command, "login": False, "yield_time_ms": 30_000}
                return self.call(Own("exec_command", arguments | (leave if escalate else {})))
            case Write(path, text):
                added = "".join(f"+{line}\n" for line in text.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
                return self.call(Own("apply_patch", patch))
            case Own(tool, str(text)):
                return {"type": "custom_tool_call", "name": tool, "input": text}
        return {"type": "function_call", "name": step.tool, "arguments": json.dumps(step.arguments)}

    def stream(self, step, body):
        usage = {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        yield _event("response.created", response={"id": f"resp_{step.id}"})
        if isinstance(step, Say):
            item = {"type": "message", "id": f"msg_{step.id}", "role": "assistant", "content": []}
            yield _event("response.output_item.added", item=item)
            yield _event("response.output_text.delta", delta=step.text)
            item["content"] = [{"type": "output_text", "text": step.text}]
        else:
            item = {"call_id": step.id, **self.call(step)}
        yield _event("response.output_item.done", item=item)
        yield _event("response.completed", response={"id": f"resp_{step.id}", "usage": usage})


class Gemini:
    route = "enerateContent"

    def items(self, body):
        yield Item("system", _text(body.get("systemInstruction", {}).get("parts")))
        for message in body["contents"]:
            for part in message["parts"]:
                match part:
                    case {"functionCall": call}:
                        yield Item("call", json.dumps([call["name"], call["args"]]))
                    case {"functionResponse": {"response": response}}:
                        yield Item("result", "\n".join(map(str, response.values())))
                    case {"inlineData": {"data": data}}:
                        yield Item("picture", data)
                    case {"text": text}:
                        yield Item("user" if message["role"] == "user" else "assistant", text)

    def tools(self, body):
        groups = (group.get("functionDeclarations", ()) for group in body.get("tools") or ())
        return [tool["name"] for group in groups for tool in group]

    def is_side_call(self, body):
        return body.get("generationConfig", {}).get("responseMimeType") == "application/json"

    def call(self, step):
        match step:
            case Use(tool, arguments):
                return f"mcp_hostshim_{tool}", arguments
            case Run(command):
                return "run_shell_command", {"command": command}
            case Write(path, text):
                return "write_file", {"file_path": str(path), "content": text}
        return step.tool, step.arguments

    def whole(self, step):
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            name, arguments = self.call(step)
            part = {"functionCall": {"id": step.id, "name": name, "args": arguments}}
        usage = {
            "promptTokenCount": INPUT_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return json.dumps({"candidates": [candidate], "usageMetadata": usage})

    def stream(self, step, body):
        yield f"data: {self.whole(step)}\n\n"


DIALECTS = (Anthropic(), Responses(), Gemini())
