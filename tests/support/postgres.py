"""A throwaway Postgres server, from the machine's own binaries."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_binaries():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


def execute(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def set_default(url, setting):
    """For the database's new connections."""
    server, _, name = url.rpartition("/")
    execute(f"{server}/postgres", f"ALTER DATABASE {name} SET {setting}")


class Postgres:
    def __init__(self, binaries, durable=False):
        self.binaries = binaries
        self.durable = durable
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="tastemaker-postgres-"))
        self.owner = "postgres" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        if self.owner:
            shutil.chown(self.folder, self.owner)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=tester", "--encoding=UTF8")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self.durable}"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self, options=""):
        name = f"test_{uuid.uuid4().hex}"
        server = f"postgresql://tester@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"

    def _run(self, program, *arguments, check=True):
        command = [self.binaries / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.owner, cwd=self.folder, check=check, capture_output=True)
