"""A real PostgreSQL on loopback, in a folder of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest


class Postgres:
    def __init__(self):
        self.psycopg = pytest.importorskip("psycopg")
        self._control = shutil.which("pg_ctl")
        if not self._control and shutil.which("pg_ctlcluster"):  # Debian puts only this on PATH.
            self._control = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        if not self._control:
            pytest.skip("postgresql is not installed")
        # It refuses to run as root.
        self._user = "postgres" if os.name == "posix" and os.getuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]

    def __enter__(self):
        self._folder = tempfile.mkdtemp()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-o", "-U tester -A trust -E UTF8 --no-locale --no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k ''"
        self._run("start", "-w", "-l", f"{self._folder}/data/log", "-o", options)

    def crash(self):
        self._run("stop", "-m", "immediate")

    def new_database(self):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://tester@127.0.0.1:{self._port}"
        with self.psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, *arguments):
        command = [self._control, "-s", "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)
