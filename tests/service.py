"""`voice-assistant serve` as a process, which can be killed and started again."""

import os
import subprocess
from urllib.parse import urlencode, urlsplit

from websockets.asyncio.client import connect

from tests.server.rig import BEARER, COMMAND, TOKEN, Client, project
from voice_assistant.testing import until


class Service:
    """It works in a copy of the example project, whose `lint` waits for `release_lint`."""

    def __init__(self, folder, *options, **popen):
        self.workspace = project(folder)
        self.data = folder / "data"
        self.port = 0
        self._options = ["--workspace", self.workspace, "--data-dir", self.data, *options]
        self._popen = popen

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def launch(self):
        command = [*COMMAND, "serve", "--voice", "piper", "--port", str(self.port), *self._options]
        env = os.environ | {"XDG_CONFIG_HOME": str(self.data), "VOICE_ASSISTANT_TOKEN": TOKEN}
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=env, **self._popen
        )

    def start(self):
        self.launch()
        self.link = self.process.stdout.readline().strip()
        assert self.link, "The service did not start."
        self.port = urlsplit(self.link).port

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def open(self, **query):
        url = f"ws://127.0.0.1:{self.port}/ws?{urlencode(query)}"
        options = {"max_size": None, "proxy": None, "close_timeout": 1, "open_timeout": 60}
        return connect(url, additional_headers=BEARER, **options)

    async def connect(self, **query):
        client = Client(await self.open(**query), plays=True)
        await until(lambda: client.frames)
        return client

    def release_lint(self):
        (self.workspace / "go").touch()
