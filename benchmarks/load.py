"""Load on loopback, from wrk. The server has one core and the client another."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.service import ADMIN_KEY

SERVER_CORE, CLIENT_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))

Request = tuple[str, str, object]  # method, target, JSON body or None


class Rate(NamedTuple):
    per_second: float
    p50_ms: float
    p99_ms: float


@contextmanager
def on_core(core: int) -> Iterator[None]:
    """Processes and threads that start inside stay on that core."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def replay(port: int, requests: Iterable[Request], seconds: int, connections: int = 4) -> Rate:
    with tempfile.NamedTemporaryFile("w") as script, on_core(CLIENT_CORE):
        for method, target, body in requests:
            print(method, target, "" if body is None else json.dumps(body), sep="\t", file=script)
        script.flush()
        command = [
            *("wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s"),
            *("-H", f"Authorization: Bearer {ADMIN_KEY}", "-H", "Content-Type: application/json"),
            *("-s", Path(__file__).with_name("replay.lua"), f"http://127.0.0.1:{port}"),
            *("--", script.name),
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    *figures, failed = map(float, output.splitlines()[-1].split())
    if failed:
        raise SystemExit(f"{failed:.0f} requests failed, such as {method} {target}")
    return Rate(*figures)
