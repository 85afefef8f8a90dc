"""Each request's log line and metric, made in batches, after the answers have gone."""

import asyncio
import atexit
import logging
import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from app.api.meters import observe_request
from app.logs import log

BATCH_SECONDS = 0.02
LINES_PER_WRITE = 10  # under 4 kB, which a pipe keeps whole among other workers' writes
# No part needs escaping: the gateway checks the id, the parser the method, and routes are our own.
_LINE = '{"level":"INFO","event":"request","request_id":"%s","method":"%s","route":"%s",'
_LINE += '"status":%d,"ms":%.2f,"time":"%s.%06dZ"}\n'

# The id, method, route template and status, and when it began and ended by `perf_counter`.
type Answered = tuple[bytes, str, str, int, float, float]


class Traffic:
    def __init__(self) -> None:
        self._waiting: list[Answered] = []
        atexit.register(self.flush)

    def add(self, request: Answered) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)
        self._waiting.append(request)

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        for _, method, route, status, began, ended in waiting:
            observe_request(method, route, status, ended - began)
        if waiting and log.isEnabledFor(logging.INFO):
            _write_lines(waiting)


def _write_lines(requests: list[Answered]) -> None:
    """Not through `logging`, which would add a tenth to a list."""
    to_epoch, lines = time.time() - time.perf_counter(), []
    for request_id, method, route, status, began, ended in requests:
        second, micros = divmod(int((ended + to_epoch) * 1e6), 1_000_000)
        ms = (ended - began) * 1000
        lines.append(_LINE % (request_id.decode(), method, route, status, ms, _iso(second), micros))
    with suppress(OSError):
        for at in range(0, len(lines), LINES_PER_WRITE):
            os.write(2, "".join(lines[at : at + LINES_PER_WRITE]).encode())


@lru_cache(maxsize=2)
def _iso(second: int) -> str:
    return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%S}"
