"""Tastemaker as an operator runs it: real commands and real servers, in a folder of their own."""

import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil

from app.settings import PREFIX, Settings
from app.store.schema import open_database
from tests.support.postgres import free_port

API_KEY, ADMIN_KEY = "site-key-for-tests", "admin-key-for-tests"
SLOW_JOB = {"model": "svd", "params": {"rank": 64, "epochs": 1000, "tolerance": 0}}
COLD_START_SECONDS = 400  # room to compile on a busy machine


def eventually(check, seconds=COLD_START_SECONDS, pause=0.05):
    """Returns the first truthy result."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Site:
    """Keyword arguments are settings, such as `rating_max=4`. None leaves one unset."""

    def __init__(self, folder, programs=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "tastemaker-data"
        self.programs = Path(programs or Path(sys.executable).parent)
        defaults = {"api_key": API_KEY, "admin_key": ADMIN_KEY, "auto_train": False}
        self.settings = defaults | settings
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            if process.poll() is None:
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()

    def environment(self, **settings):
        chosen = {name: v for name, v in (self.settings | settings).items() if v is not None}
        outside = {name: v for name, v in os.environ.items() if not name.startswith(PREFIX)}
        return outside | {PREFIX + name.upper(): str(value) for name, value in chosen.items()}

    def run(self, *arguments, program="tastemaker", check=True, **settings):
        done = subprocess.run(
            [self.programs / program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment(**settings),
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def start(self, *arguments, program="tastemaker", **settings):
        """The process's output is in the file `process.log`."""
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.programs / program, *map(str, arguments)],
                cwd=self.folder,
                env=self.environment(**settings),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self._started.append(process)
        return process

    def start_trainer(self, **settings):
        return self.start("run", program="tastemaker-trainer", **settings)

    def serve(self, *options, wait=True, **settings):
        port = free_port()
        server = Server(self.start("serve", "--port", port, *options, **settings), port)
        return server.wait_until_ready() if wait else server

    def open_database(self):
        url = self.settings.get("database_url")
        return closing(
            open_database(Settings(_env_file=None, data_dir=self.data_dir, database_url=url))
        )

    def execute(self, *statements):
        """Returns the first value that the last statement gives, if any."""
        with self.open_database() as database, database.writing() as connection:
            *_, result = map(connection.exec_driver_sql, statements)
            return result.scalar() if result.returns_rows else None

    def artifacts(self):
        return sorted((self.data_dir / "artifacts").glob("*"))


class Server:
    def __init__(self, process, port):
        self.process, self.port = process, port
        self.url = f"http://127.0.0.1:{port}"
        self.anyone, self.api, self.admin = map(self.client, (None, API_KEY, ADMIN_KEY))

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Plain HTTP needs no certificates, which are slow to load.
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False
        )

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.process.log.read_text()
            with suppress(httpx.TransportError):
                return self.anyone.get("/health/ready").is_success

        eventually(is_ready)
        return self

    def call(self, method, path, json=None, **query):
        answer = self.admin.request(method, path, json=json, params=query or None)
        assert answer.is_success, answer.text
        return answer.json()

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, json=None):
        return self.call("POST", path, json)

    def delete(self, path, **query):
        return self.call("DELETE", path, **query)

    def listed(self, user_id, **query):
        answer = self.get(f"/users/{user_id}/recommendations", **query)
        return [item["item_id"] for item in answer["items"]]

    def version(self):
        return self.get("/users/anyone/recommendations")["model_version"]

    def predicted(self, user_id, item_id, **query):
        return self.get("/predictions", user_id=user_id, item_id=item_id, **query)["predictions"][0]

    def finished(self, job_id):
        def ended():
            job = self.get(f"/train/{job_id}")
            return job["status"] not in ("queued", "running") and job

        return eventually(ended)

    def train(self, model=None, **params):
        job = self.finished(self.post("/train", {"model": model, "params": params})["job_id"])
        assert job["status"] == "succeeded", job
        return job["model_version"]

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
