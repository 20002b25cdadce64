"""The scripted server is only worth having if the real clients accept what it sends."""

import anthropic
import openai

from tests.model_server import Call, Message, ModelServer, Reply

REPLY = Reply(["I will ", "look."], calls=[Call("read", {"path": "a.py"}, "c1")])
CONVERSATION = [
    Message("user", "hi"),
    Message("assistant", "I will look.", list(REPLY.calls)),
    Message("tool", "print(1)"),
]


def test_the_openai_client_streams_a_tool_call_and_returns_its_result():
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hi"}]
    with ModelServer() as server, openai.OpenAI(base_url=server.openai_url, api_key="k") as client:
        server.queue(REPLY, lambda request: f"It says {request.last_text}")
        with client.chat.completions.stream(model="m", messages=messages) as stream:
            messages.append(stream.get_final_completion().choices[0].message.model_dump())
        messages.append({"role": "tool", "tool_call_id": "c1", "content": "print(1)"})
        answer = client.chat.completions.create(model="m", messages=messages)
    assert answer.choices[0].message.content == "It says print(1)"
    assert (server.requests[1].system, server.requests[1].messages) == ("Be brief.", CONVERSATION)


def test_the_anthropic_client_streams_a_tool_call_and_returns_its_result():
    messages = [{"role": "user", "content": "hi"}]
    options = {"model": "m", "max_tokens": 9, "system": "Be brief."}
    with ModelServer() as server, anthropic.Anthropic(base_url=server.url, api_key="k") as client:
        server.queue(REPLY, lambda request: f"It says {request.last_text}")
        with client.messages.stream(messages=messages, **options) as stream:
            messages.append({"role": "assistant", "content": stream.get_final_message().content})
        result = {"type": "tool_result", "tool_use_id": "c1", "content": "print(1)"}
        messages.append({"role": "user", "content": [result]})
        answer = client.messages.create(messages=messages, **options)
    assert answer.content[0].text == "It says print(1)"
    assert (server.requests[1].system, server.requests[1].messages) == ("Be brief.", CONVERSATION)
