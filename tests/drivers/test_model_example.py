import subprocess
import sys
from pathlib import Path

from tests.model_server import Call, ModelServer, Reply

EXAMPLE = Path(__file__).parents[2] / "examples/own_agent.py"


def test_the_example_runs_its_own_tools_and_asks_before_the_guarded_one(tmp_path):
    def report(detail):
        return Call("send_voice_message", {"type": "result", "detail": detail})

    with ModelServer() as server:
        server.queue(
            Reply(calls=[Call("empty_the_list")]),
            Reply(calls=[report("The list is now empty.")]),
            "Done.",
            Reply(calls=[Call("add_item", {"item": "milk"}), report("Milk is on the list.")]),
            "Done.",
        )
        done = subprocess.run(
            [sys.executable, EXAMPLE, "openai:scripted", "--base-url", server.openai_url],
            input="Delete everything on the list.\nyes\nAdd milk to the list.\n",
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert done.returncode == 0, done.stderr
    said = done.stdout
    assert said.index("empty the list") < said.index("now empty") < said.index("Milk is on")
    assert said.endswith("On the list: ['milk']\n")
    assert "Delete everything on the list." in server.requests[0].last_text
    assert "pydantic" not in done.stderr.lower()
