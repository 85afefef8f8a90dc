"""The trainer's main loop, and the heartbeat that keeps its lease."""

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from app.artifacts.store import ArtifactStore
from app.errors import UnavailableError
from app.logs import log
from app.settings import Settings
from app.store.jobs import JobStoppedError, claim_job, update_job
from app.store.lease import LeaseLostError, release_lease, take_lease
from app.store.schema import open_database
from app.store.wiping import Wiper
from trainer.jobs.job import Progress, run_job
from trainer.jobs.retention import Retention
from trainer.jobs.upkeep import Upkeep
from trainer.workers import Threads

POLL_SECONDS = 0.2
BEAT_SECONDS = 0.25
RENEW_SECONDS = 2
UPKEEP_SECONDS = 1
PAUSE_AFTER_ERROR_SECONDS = 2
PAUSE_AFTER_FAILED_UPKEEP_SECONDS = 30


class Trainer:
    def __init__(self, settings: Settings, *, jobs_only: bool) -> None:
        self._settings, self._jobs_only = settings, jobs_only
        self._database = open_database(settings)
        self._artifacts = ArtifactStore(self._database, settings)
        self._holder = uuid.uuid4().hex
        self._upkeep = Upkeep(self._database, settings, self._artifacts, self._holder)
        self._retention = Retention(self._database, settings.event_retention_days)
        self._upkeep_at = 0.0
        self._paused_until: dict[Callable[[], None], float] = {}
        self._threads = Threads()
        self._leading, self._stopping = threading.Event(), threading.Event()
        self._progress: Progress | None = None

    def run(self) -> None:
        """Until a signal raises out of it. A job that is cut short is run again."""
        heartbeat = threading.Thread(target=self._beat, daemon=True)
        heartbeat.start()
        if not self._database.is_postgres:
            threading.Thread(target=self._wipe, daemon=True).start()
        try:
            while True:
                self._leading.wait()
                try:
                    self._turn()
                except LeaseLostError:
                    time.sleep(POLL_SECONDS)
                except UnavailableError as error:
                    log.error("database_lost", extra={"cause": str(error)})
                    time.sleep(PAUSE_AFTER_ERROR_SECONDS)
        finally:
            self._stopping.set()
            heartbeat.join()
            with suppress(UnavailableError):
                release_lease(self._database, self._holder)

    def _turn(self) -> None:
        if time.monotonic() >= self._upkeep_at:
            self._keep_up()
        job = claim_job(self._database, self._holder)
        if job is None:
            time.sleep(POLL_SECONDS)
            return
        self._progress = Progress(job)
        try:
            run_job(self._database, self._settings, self._artifacts, self._threads, self._progress)
        except JobStoppedError:
            log.info("job_stopped", extra={"job_id": job.id})
        finally:
            self._progress, self._upkeep_at = None, 0.0
            self._upkeep.prune_soon()

    def _keep_up(self) -> None:
        self._upkeep_at = time.monotonic() + UPKEEP_SECONDS
        self._attempt(self._upkeep.erase_if_due)
        self._attempt(self._upkeep.prune_if_due)
        if not self._jobs_only:
            self._attempt(self._retention.expire_some)
            self._attempt(self._upkeep.queue_if_due)

    def _attempt(self, chore: Callable[[], None]) -> None:
        """A full disk or a strict bucket must stop neither the other chores nor the jobs."""
        if time.monotonic() < self._paused_until.get(chore, 0):
            return
        try:
            chore()
        except LeaseLostError, UnavailableError:
            raise
        except Exception:
            log.exception("upkeep_failed")
            self._paused_until[chore] = time.monotonic() + PAUSE_AFTER_FAILED_UPKEEP_SECONDS

    def _wipe(self) -> None:
        """In a thread of its own, since the reader that it waits for may end during a job."""
        wiper = Wiper(self._database)
        while not self._stopping.wait(UPKEEP_SECONDS):
            try:
                if self._leading.is_set():
                    wiper.wipe()
            except UnavailableError as error:
                log.error("wipe_failed", extra={"cause": str(error)})
                self._stopping.wait(PAUSE_AFTER_FAILED_UPKEEP_SECONDS)

    def _beat(self) -> None:
        renew_at = 0.0
        while True:
            try:
                if time.monotonic() >= renew_at or not self._leading.is_set():
                    leading = take_lease(self._database, self._holder)
                    (self._leading.set if leading else self._leading.clear)()
                    renew_at = time.monotonic() + RENEW_SECONDS
                if progress := self._progress:
                    self._publish(progress)
            except UnavailableError:
                pass
            except Exception:  # without this thread the trainer would idle for good
                log.exception("heartbeat_failed")
                self._stopping.wait(PAUSE_AFTER_ERROR_SECONDS)
            if self._stopping.wait(BEAT_SECONDS):
                return

    def _publish(self, progress: Progress) -> None:
        try:
            with self._database.writing() as connection:
                update_job(connection, progress.job, progress=progress.done, stage=progress.stage)
        except JobStoppedError:
            progress.stopped = True
