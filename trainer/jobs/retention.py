"""Deleting the events that are older than the site wants to keep."""

import time
from collections.abc import Iterator

from app.rules import now_microseconds
from app.store.database import Database
from app.store.sweeps import expire_events

PASS_SECONDS = 3600
TURN_SECONDS = 0.5  # so that a long pass delays neither a job nor an erasure


class Retention:
    def __init__(self, database: Database, days: float | None) -> None:
        self._database, self._days = database, days
        self._steps: Iterator[object] = iter(())
        self._next_pass_at = 0.0

    def expire_some(self) -> None:
        """Goes on with the pass over the table that is under way, or starts one that is due."""
        if self._days is None:
            return
        pause_at = time.monotonic() + TURN_SECONDS
        for _ in self._steps:
            if time.monotonic() >= pause_at:
                return
        if time.monotonic() >= self._next_pass_at:
            kept_seconds = self._days * 86_400
            self._next_pass_at = time.monotonic() + min(PASS_SECONDS, kept_seconds)
            before = now_microseconds() - int(kept_seconds * 1e6)
            self._steps = expire_events(self._database, before)
