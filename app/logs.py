"""Logs, as one JSON object a line on standard error."""

import asyncio
import atexit
import logging
import os
import time
from contextlib import suppress
from datetime import UTC, datetime

from pydantic_core import to_json
from pythonjsonlogger.json import JsonFormatter

BATCH_SECONDS = 0.02
LINES_PER_WRITE = 10  # under 4 kB, which a pipe keeps whole among other workers' writes
_REQUEST = {"level": "INFO", "event": "request"}

log = logging.getLogger("tastemaker")


def configure_logs(level: str) -> None:
    names = {"levelname": "level", "message": "event"}
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(list(names), rename_fields=names, timestamp="time"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(level.upper())


class RequestLog:
    """Writes lines in batches, and not through `logging`, which would add a tenth to a list."""

    def __init__(self) -> None:
        self._waiting: list[tuple[float, dict[str, object]]] = []
        atexit.register(self._write)

    def add(self, **details: object) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_later(BATCH_SECONDS, self._write)
        self._waiting.append((time.time(), details))

    def _write(self) -> None:
        waiting, self._waiting = self._waiting, []
        lines = [
            to_json({**_REQUEST, **details, "time": datetime.fromtimestamp(moment, UTC)})
            for moment, details in (waiting if log.isEnabledFor(logging.INFO) else ())
        ]
        with suppress(OSError):
            for at in range(0, len(lines), LINES_PER_WRITE):
                os.write(2, b"\n".join(lines[at : at + LINES_PER_WRITE]) + b"\n")
