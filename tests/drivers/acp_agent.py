"""An ACP agent on the real library. Each prompt is its script: a JSON list of [step, *arguments].

Its arguments switch on what it offers. It writes what it is sent to `received.jsonl`.
"""

import asyncio
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.request import Request, urlopen

import acp
from acp import schema

FLAGS = set(sys.argv[1:])
OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]
PROMPT_ANSWERED = asyncio.Event()


def note(event):
    if event.direction == "outgoing" and "stopReason" in (event.message.get("result") or {}):
        PROMPT_ANSWERED.set()
    if event.direction == "incoming" and "method" in event.message:
        with Path("received.jsonl").open("a") as log:
            print(json.dumps({**event.message, "pid": os.getpid()}), file=log)


def list_tools(server):
    """By hand, as the MCP library takes a second to import."""
    client = {"name": "scripted", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    initialize, listing = (
        json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        for method, params in (("initialize", hello), ("tools/list", {}))
    )
    if hasattr(server, "url"):
        headers = dict.fromkeys(("Accept", "Content-Type"), "application/json")
        headers |= {header.name: header.value for header in server.headers}
        urlopen(Request(server.url, listing.encode(), headers)).close()
        return
    env = {variable.name: variable.value for variable in server.env}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([server.command, *server.args], env=env, **pipes) as relay:
        for line in (initialize, listing):
            print(line, file=relay.stdin, flush=True)
            relay.stdout.readline()
        relay.kill()


class Agent:
    def on_connect(self, client):
        self.client = client
        self.cancels = asyncio.Queue()
        self.steers = asyncio.Queue()
        self.outcome = "injected"

    async def initialize(self, protocol_version, **_):
        capabilities = {
            "loadSession": "load" in FLAGS,
            "mcpCapabilities": {"http": "http" in FLAGS},
            "sessionCapabilities": {"resume": {}} if "resume" in FLAGS else {},
        }
        return schema.InitializeResponse(
            protocol_version=protocol_version,
            agent_capabilities=capabilities,
            auth_methods=[{"id": "login", "name": "Log in", "description": "Run scripted login."}],
            field_meta={"steering": {"supported": "steering" in FLAGS}},
        )

    def open(self, session_id, servers):
        if Path("logged-out").exists():
            raise acp.RequestError.auth_required()
        self.id, self.servers = session_id, servers
        if servers and "ignores-tools" not in FLAGS:
            list_tools(servers[0])

    async def new_session(self, cwd, mcp_servers, **_):
        self.open(uuid.uuid4().hex, mcp_servers)
        if "commands" in FLAGS:
            review = {"name": "review", "description": "Review the changes"}
            update = schema.AvailableCommandsUpdate(
                session_update="available_commands_update", available_commands=[review]
            )
            await self.client.session_update(self.id, update)
        models = [{"value": f"acme/{name}", "name": name.title()} for name in ("small", "large")]
        model = {"id": "m", "name": "Model", "category": "model", "type": "select"}
        groups = [{"group": "acme", "name": "Acme", "options": models}]
        modes = [{"id": name, "name": name.title()} for name in ("careful", "bold")]
        return schema.NewSessionResponse(
            session_id=self.id,
            modes={"currentModeId": "careful", "availableModes": modes},
            config_options=[{**model, "currentValue": "acme/small", "options": groups}],
        )

    async def resume_session(self, cwd, session_id, mcp_servers, **_):
        self.open(session_id, mcp_servers)
        if Path("forgotten").exists():
            raise acp.RequestError.internal_error({"details": "No such session on this machine"})
        return schema.ResumeSessionResponse()

    async def load_session(self, cwd, session_id, mcp_servers, **_):
        self.open(session_id, mcp_servers)
        await self.say("Replayed before the answer.")
        self.late = asyncio.create_task(self.replay_late())
        return schema.LoadSessionResponse()

    async def replay_late(self):
        await asyncio.sleep(0.03)  # The lag that the driver must sit out.
        await self.say("Replayed after the answer.")
        Path("replayed").touch()

    async def set_session_mode(self, mode_id, session_id, **_):
        return schema.SetSessionModeResponse()

    async def set_config_option(self, config_id, session_id, value, **_):
        return schema.SetSessionConfigOptionResponse(config_options=[])

    async def cancel(self, session_id, **_):
        self.cancels.put_nowait(None)

    async def ext_method(self, method, params):
        self.steers.put_nowait(params["prompt"][0]["text"])
        if self.outcome == "late":
            await PROMPT_ANSWERED.wait()
            return {"outcome": "injected"}
        return {"outcome": self.outcome}

    async def prompt(self, prompt, session_id, **_):
        for step, *arguments in json.loads(prompt[0].text):
            if reason := await getattr(self, step)(*arguments):
                return schema.PromptResponse(stop_reason=reason)
        return schema.PromptResponse(stop_reason="end_turn")

    # The steps of a script. One that returns a stop reason ends the turn.

    async def say(self, text):
        content = schema.TextContentBlock(type="text", text=text)
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        await self.client.session_update(self.id, chunk)

    async def update(self, update):
        params = {"sessionId": self.id, "update": update}
        await self.client._conn.send_notification("session/update", params)

    async def ask(self, call):
        answer = await self.client.request_permission(
            options=OPTIONS, session_id=self.id, tool_call=schema.ToolCallUpdate(**call)
        )
        outcome = getattr(answer.outcome, "option_id", "cancelled")
        with Path("answers").open("a") as answers:
            print(outcome, file=answers)

    async def state(self, state):
        message = {"type": "system", "subtype": "session_state_changed", "state": state}
        await self.client._conn.send_notification("_claude/sdkMessage", {"message": message})

    async def after_the_turn(self, *steps):
        """They run once the file `wake` is there."""

        async def run():
            await self.wait_for_file("wake")
            Path("wake").unlink()
            for step, *arguments in steps:
                await getattr(self, step)(*arguments)

        self.background = asyncio.create_task(run())

    async def stop(self, reason):
        return reason

    async def fail(self, details):
        raise acp.RequestError.internal_error({"details": details})

    async def wait_for_cancel(self, missed=0):
        for _ in range(missed + 1):
            await self.cancels.get()
        return "cancelled"

    async def wait_for_steer(self, outcome):
        self.outcome = outcome
        PROMPT_ANSWERED.clear()
        await self.say("Listening.")
        await self.steers.get()

    async def wait_for_file(self, name):
        while not Path(name).exists():
            await asyncio.sleep(0.01)

    async def start_job(self):
        """It inherits our pipes, and keeps them open if we die."""
        job = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
        Path("job").write_text(str(job.pid))

    async def crash(self, words):
        print(words, file=sys.stderr, flush=True)
        os._exit(3)

    async def say_environment(self):
        await self.say(json.dumps(dict(os.environ)))

    async def report_over_stdio(self, detail):
        from mcp import Client, StdioServerParameters

        [entry] = self.servers
        env = {variable.name: variable.value for variable in entry.env}
        server = StdioServerParameters(command=entry.command, args=entry.args, env=env)
        async with Client(server) as client:
            result = await client.call_tool("tell_user", {"type": "progress", "detail": detail})
            await self.say(f"{result.content[0].text} {client.instructions}")


if __name__ == "__main__":
    print("A banner that is not JSON.", flush=True)
    asyncio.run(acp.run_agent(Agent(), use_unstable_protocol=True, observers=[note]))
