"""Puts users in the running experiment's variants, and records it away from their requests."""

import asyncio
from contextlib import suppress
from itertools import batched

from app.errors import UnavailableError
from app.experiments.assignment import Experiment
from app.logs import log
from app.rules import now_microseconds
from app.store.database import Database
from app.store.experiments import Exposure, read_running, record_exposures

SYNC_SECONDS = 0.25
BATCH_USERS = 5000
PENDING_LIMIT = 200_000  # users held while the database is down


class Enrolment:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.running = self._read_running()
        self._pending: dict[str, Exposure] = {}
        self._syncing = asyncio.Lock()

    def note_shown(self, user_id: str, variant: int, revision: int) -> None:
        if user_id not in self._pending and len(self._pending) < PENDING_LIMIT:
            self._pending[user_id] = Exposure(variant, now_microseconds(), revision)

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(SYNC_SECONDS)
                try:
                    await self.sync()
                except UnavailableError:
                    pass
                except Exception:
                    log.exception("enrolment_failed")
        finally:
            with suppress(UnavailableError):
                await self._record()

    async def sync(self) -> None:
        async with self._syncing:
            await self._record()
            running = await asyncio.to_thread(self._read_running)
            if running != self.running:
                self.running, self._pending = running, {}

    async def wait_for_other_workers(self) -> None:
        """Each has then had a turn, unless it is stalled."""
        await asyncio.sleep(2 * SYNC_SECONDS)
        await self.sync()

    async def _record(self) -> None:
        if self.running is None:
            return
        for batch in batched(list(self._pending.items()), BATCH_USERS, strict=False):
            shown = dict(batch)
            await asyncio.to_thread(record_exposures, self._database, self.running.name, shown)
            for user_id in shown:
                del self._pending[user_id]

    def _read_running(self) -> Experiment | None:
        with self._database.reading() as connection:
            return read_running(connection)
