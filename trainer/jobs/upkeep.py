"""What the trainer does between jobs: erase, prune, and queue the next job when one is due."""

import time

from app.artifacts.store import ArtifactStore, DamagedArtifactError, NewerArtifactError
from app.configs import DEFAULT_MODEL
from app.rules import now_microseconds
from app.settings import Settings
from app.store.changelog import change_limit, prune_log
from app.store.database import Database, read_clock
from app.store.deletions import prune_merges
from app.store.erasures import read_due
from app.store.indexes import restore_indexes
from app.store.jobs import add_job, prune_jobs, read_jobs
from app.store.lease import require_lease
from app.store.lookups import has_feedback
from app.store.registry import ModelRecord, prune_models, read_models, read_trained_size
from app.store.state import read_state
from app.store.tombstones import prune_tombstones
from trainer.jobs.erasure import erase
from trainer.jobs.schedule import Situation, training_is_due

PRUNE_SECONDS = 30
VERIFY_SECONDS = 3600


class Upkeep:
    def __init__(
        self, database: Database, settings: Settings, artifacts: ArtifactStore, holder: str
    ) -> None:
        self._database, self._settings, self._artifacts, self._holder = (
            database,
            settings,
            artifacts,
            holder,
        )
        self._prune_at = 0.0
        # What the registry has named, for a store that may not be listed.
        self._named_files: set[str] = set()
        self._last_write = (-1, 0.0)
        self._first_feedback_at: float | None = None
        self._verified: tuple[str | None, float, bool] = (None, 0.0, False)

    def prune_soon(self) -> None:
        self._prune_at = 0.0

    def erase_if_due(self) -> None:
        with self._database.reading() as connection:
            due = read_due(connection, self._settings.erasure_seconds)
            records = read_models(connection) if due else []
        if due:
            self._named_files |= set(map(self._artifacts.path_of, records))
            erase(self._database, self._artifacts, self._holder, due)
            self.prune_soon()

    def prune_if_due(self) -> None:
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + PRUNE_SECONDS
            self._prune()

    def queue_if_due(self) -> None:
        seen = self._look()
        if not training_is_due(self._settings, seen):
            return
        active = next((record for record in seen.models if record.active), None)
        model, params = (active.model, active.params) if active else (DEFAULT_MODEL, {})
        with self._database.writing() as connection:
            require_lease(connection, self._holder)
            if read_models(connection) == seen.models:  # else an admin has chosen meanwhile
                add_job(connection, model, params, automatic=True)

    def _prune(self) -> None:
        # Listed before the lease is checked, so no file of a successor can be among them.
        files = self._artifacts.paths()
        with self._database.writing() as connection:
            require_lease(connection, self._holder)
            prune_jobs(connection)
            self._named_files |= set(map(self._artifacts.path_of, read_models(connection)))
            prune_models(connection, self._settings.keep_models)
            records = read_models(connection)
            trained = next((record.revision for record in records if record.active), 0)
            limit = change_limit(connection, self._settings)
            prune_log(connection, read_state(connection), trained, limit)
            prune_merges(connection)
            prune_tombstones(connection, now_microseconds())
        self._artifacts.remove(files | self._named_files, but=records)
        self._named_files.clear()
        restore_indexes(self._database)

    def _look(self) -> Situation:
        with self._database.reading() as connection:
            now = read_clock(connection)
            written, has_any = read_state(connection).written, has_feedback(connection)
            jobs, models = read_jobs(connection), read_models(connection)
            size = read_trained_size(connection, models[0].version) if models else 0
        if written != self._last_write[0]:
            self._last_write = (written, now)
        self._first_feedback_at = (self._first_feedback_at or now) if has_any else None
        return Situation(
            now=now,
            written=written,
            quiet_for=now - self._last_write[1],
            feedback_for=None if self._first_feedback_at is None else now - self._first_feedback_at,
            jobs=jobs,
            models=models,
            trained_size=size,
            active_is_damaged=any(self._is_damaged(one) for one in models if one.active),
        )

    def _is_damaged(self, record: ModelRecord) -> bool:
        # By path, since a repair on the same data has the checksum of the model that it replaces.
        path, again_at, damaged = self._verified
        if path != self._artifacts.path_of(record) or time.monotonic() >= again_at:
            try:
                self._artifacts.verify(record)
                damaged = False
            except DamagedArtifactError, NewerArtifactError:
                damaged = True
            again_at = time.monotonic() + VERIFY_SECONDS
            self._verified = (self._artifacts.path_of(record), again_at, damaged)
        return damaged
