"""Commits concurrent requests' writes together, since commits are taken one at a time."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from app.errors import InvalidInputError
from app.serving.tailer import LogTailer
from app.store.database import BusyError, Database
from app.store.writes import Tally, Upsert, Write, commit_writes

GROUP_ROW_LIMIT = 10_000
BUSY_WAIT_SECONDS = 25.0
BUSY_PAUSE_SECONDS = 0.5


class _Waiting(NamedTuple):
    write: Write
    alone: bool
    outcome: asyncio.Future[tuple[Tally, int]]


class Writer:
    def __init__(self, database: Database, tailer: LogTailer, retry_seconds: float) -> None:
        self._retry_seconds = retry_seconds
        self._database, self._tailer = database, tailer
        self._thread = ThreadPoolExecutor(1, "writer")
        self._queue: deque[_Waiting] = deque()
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, write: Write) -> tuple[Tally, int]:
        """Returns the tally and the revision, once the write is committed and shows in reads."""
        deadline = time.monotonic() + BUSY_WAIT_SECONDS
        alone = False
        while True:
            waiting = _Waiting(write, alone, asyncio.get_running_loop().create_future())
            self._queue.append(waiting)
            if self._draining is None:
                self._draining = asyncio.create_task(self._drain())
            try:
                return await waiting.outcome
            except BusyError:
                if time.monotonic() > deadline:
                    raise
            # An import holds a row that some write of the group needs: let the others pass it.
            await asyncio.sleep(BUSY_PAUSE_SECONDS if alone else 0)
            alone = True

    async def _drain(self) -> None:
        try:
            while self._queue:
                await self._commit(self._next_group())
        finally:
            self._draining = None

    def _next_group(self) -> list[_Waiting]:
        group = [self._queue.popleft()]
        rows = _size(group[0])
        while self._queue and not group[0].alone and not self._queue[0].alone:
            rows += _size(self._queue[0])
            if rows > GROUP_ROW_LIMIT:
                break
            group.append(self._queue.popleft())
        return group

    async def _commit(self, group: list[_Waiting]) -> None:
        writes = [waiting.write for waiting in group]
        try:
            outcomes, commit = await asyncio.get_running_loop().run_in_executor(
                self._thread, commit_writes, self._database, writes, self._retry_seconds
            )
            await self._tailer.take_own(commit)
        except Exception as error:
            for waiting in group:
                if not waiting.outcome.done():
                    waiting.outcome.set_exception(error)
            return
        for waiting, outcome in zip(group, outcomes, strict=True):
            if waiting.outcome.done():  # its request was cancelled
                continue
            if isinstance(outcome, InvalidInputError):
                waiting.outcome.set_exception(outcome)
            else:
                waiting.outcome.set_result((outcome, commit.revision))


def _size(waiting: _Waiting) -> int:
    return len(waiting.write.rows) if isinstance(waiting.write, Upsert) else 1
