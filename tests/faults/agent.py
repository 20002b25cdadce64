"""An ACP agent that starts in no time. It notes each job, and leaves a child running."""

import json
import os
import random
import re
import subprocess
import sys
import time

ANSWERS = {
    "initialize": {
        "protocolVersion": 1,
        "agentCapabilities": {"sessionCapabilities": {"resume": {}}},
    },
    "session/new": {"sessionId": "one"},
    "session/prompt": {"stopReason": "end_turn"},
}


def note(name, value):
    with open(name, "a") as file:  # noqa: PTH123
        print(value, file=file)


note("pids", os.getpid())
note("pids", subprocess.Popen(["sleep", "600"]).pid)
for request in map(json.loads, sys.stdin):
    if request.get("method") == "session/prompt":
        text = request["params"]["prompt"][0]["text"]
        for job in re.findall(r"<(?:input|message)>[^<]*?(\d+)", text):
            note("jobs", job)
            time.sleep(random.Random(job).uniform(0, 0.1))
    if "id" in request:
        answer = ANSWERS.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer}), flush=True)
