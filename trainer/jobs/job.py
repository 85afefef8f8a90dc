"""Running one job, from its snapshot to its published model."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from app.artifacts.format import FORMAT, Artifact
from app.artifacts.store import ArtifactStore
from app.configs import parse_config
from app.data.community import pack_community
from app.data.snapshot import Snapshot
from app.errors import TastemakerError, UnavailableError
from app.logs import log
from app.serving.loader import open_best_model
from app.settings import Settings
from app.store.changelog import was_lost
from app.store.database import Database
from app.store.jobs import Job, JobStoppedError, finish_job
from app.store.lease import lock_training
from app.store.registry import ModelRecord, add_model, next_version, read_models, read_report
from app.store.snapshot import read_tables
from app.store.state import read_state
from trainer.jobs import gate
from trainer.pipeline import Trained, train
from trainer.run import Run
from trainer.workers import Threads, Workers
lazy from trainer.cluster import connect


@dataclass
class Progress:
    """Written by the job, and carried to the database by the trainer's heartbeat."""

    job: Job
    stage: str = "Reading"
    done: float = 0.0
    stopped: bool = False

    def report(self, done: float) -> None:
        if self.stopped:
            raise JobStoppedError
        self.done = 0.02 + 0.96 * float(done)

    def announce(self, stage: str) -> None:
        self.stage = stage


def run_job(
    database: Database,
    settings: Settings,
    artifacts: ArtifactStore,
    threads: Threads,
    progress: Progress,
) -> None:
    """If the database is lost, the job stays unfinished and is run again."""
    job = progress.job
    log.info("job_started", extra={"job_id": job.id, "model": job.model, "attempt": job.attempt})
    try:
        _train_and_publish(database, settings, artifacts, threads, progress)
        return
    except JobStoppedError, UnavailableError:
        raise
    except TastemakerError as error:
        reason = str(error)
    except MemoryError:
        reason = "The trainer ran out of memory. Give it more, or lower the rank."
    except OSError as error:
        reason = f"The trainer could not read or write: {error}"
    except Exception as error:
        log.exception("job_crashed", extra={"job_id": job.id})
        reason = f"Unexpected {type(error).__name__}: {error}"
    with database.writing() as connection:
        finish_job(connection, job, "failed", error=reason)
    log.error("job_failed", extra={"job_id": job.id, "error": reason})


def _train_and_publish(
    database: Database,
    settings: Settings,
    artifacts: ArtifactStore,
    threads: Threads,
    progress: Progress,
) -> None:
    job, started = progress.job, time.monotonic()
    config = parse_config(job.model, job.params)
    with database.reading() as connection:
        trained_at, snapshot = read_state(connection), read_tables(connection)
    with _cluster(settings) as cluster:
        run = Run(threads, cluster, progress.report)
        trained = train(
            job.model, config, snapshot.data, run, progress.announce, settings.shows_ratings
        )

    progress.announce("Saving")
    refusal = _ask_gate(database, artifacts, snapshot, trained) if job.automatic else None
    with database.reading() as connection:
        version = next_version(connection)
    model, ranker, report = trained.model, trained.ranker, trained.report
    del trained  # its splits are as large as the graph that is built next
    checksum = artifacts.save(version, Artifact(pack_community(snapshot), model, ranker))

    with database.writing() as connection:
        lock_training(connection)
        if was_lost(connection, trained_at):
            raise UnavailableError("The database has lost writes that the model was trained on.")
        # Only a repair runs unasked under a pin, and it takes the damaged model's place.
        pinned = job.automatic and any(record.pinned for record in read_models(connection))
        finish_job(connection, job, "succeeded", progress=1, model_version=version, note=refusal)
        record = ModelRecord(
            version=version,
            model=job.model,
            params=job.params,
            automatic=job.automatic,
            active=refusal is None,
            pinned=pinned and refusal is None,
            refusal=refusal,
            checksum=checksum,
            format=FORMAT,
            revision=snapshot.revision,
            written=snapshot.written,
            created_at=time.time(),
        )
        add_model(connection, record, report | {"seconds": time.monotonic() - started})
    log.info("job_succeeded", extra={"job_id": job.id, "version": version, "note": refusal})


def _ask_gate(
    database: Database, artifacts: ArtifactStore, snapshot: Snapshot, trained: Trained
) -> str | None:
    old = open_best_model(database, artifacts, held=None)
    if old is None or not old.record.active:
        return None
    with database.reading() as connection:
        report = read_report(connection, old.record.version)
    return gate.refusal(old.artifact, old.record.version, report, snapshot, trained)


def _cluster(settings: Settings) -> AbstractContextManager[Workers | None]:
    if settings.dask_scheduler is None:
        return nullcontext()
    return connect(settings.dask_scheduler)
