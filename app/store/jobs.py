"""The queue of training jobs."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, delete, insert, select, update

from app.errors import ConflictError, NotFoundError
from app.store.database import Database, clock
from app.store.lease import LeaseLostError, lock_training, require_lease
from app.store.tables import jobs

ATTEMPT_LIMIT = 5
QUEUE_LIMIT = 50
FINISHED_JOBS_KEPT = 100

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running")
_IS_UNFINISHED = jobs.c.status.in_(UNFINISHED)


class Job(NamedTuple):
    id: int
    model: str
    params: dict[str, Any]
    automatic: bool
    status: Status
    attempt: int
    progress: float
    stage: str | None
    model_version: int | None
    error: str | None
    note: str | None
    created_at: float
    started_at: float | None
    finished_at: float | None


class JobStoppedError(LeaseLostError):
    """The job was cancelled, or has been started again elsewhere."""


def _job(row: Row[*tuple[Any, ...]]) -> Job:
    return Job(*row)._replace(params=json.loads(row.params))


def read_job(connection: Connection, job_id: int) -> Job:
    row = connection.execute(select(jobs).where(jobs.c.id == job_id)).first()
    if row is None:
        raise NotFoundError(f"There is no job {job_id}.")
    return _job(row)


def read_jobs(connection: Connection) -> list[Job]:
    """Newest first."""
    return [_job(row) for row in connection.execute(select(jobs).order_by(jobs.c.id.desc()))]


def queue_job(
    database: Database, model: str, params: Mapping[str, Any], *, automatic: bool = False
) -> Job:
    with database.writing() as connection:
        lock_training(connection)
        return add_job(connection, model, params, automatic=automatic)


def add_job(
    connection: Connection, model: str, params: Mapping[str, Any], *, automatic: bool
) -> Job:
    """Merges with an equal job that is still queued. An admin's job displaces automatic ones."""
    wanted = {"model": model, "params": json.dumps(params, sort_keys=True)}
    if not automatic:
        cancel_unfinished(connection, "An admin asked for a job of their own.", only_automatic=True)
    unfinished = connection.execute(select(jobs).where(_IS_UNFINISHED)).all()
    for row in unfinished:
        same = row.status == "queued" and [row.model, row.params] == list(wanted.values())
        if same or automatic:
            return _job(row)
    if len(unfinished) >= QUEUE_LIMIT:
        raise ConflictError(f"{QUEUE_LIMIT} jobs are waiting already. Cancel some, or wait.")
    new = insert(jobs).values(
        **wanted,
        automatic=automatic,
        status="queued",
        attempt=0,
        progress=0,
        created_at=clock(connection),
    )
    return _job(connection.execute(new.returning(jobs)).one())


def cancel_job(database: Database, job_id: int) -> Job:
    with database.writing() as connection:
        lock_training(connection)
        wanted = update(jobs).where(jobs.c.id == job_id, _IS_UNFINISHED)
        connection.execute(wanted.values(_ending(connection, "cancelled")))
        job = read_job(connection, job_id)
    if job.status != "cancelled":
        raise ConflictError(f"Job {job_id} has already {job.status}.")
    return job


def claim_job(database: Database, holder: str) -> Job | None:
    """The oldest unfinished job. If that is marked as running, its trainer is gone."""
    oldest = select(jobs.c.id, jobs.c.attempt).where(_IS_UNFINISHED).order_by(jobs.c.id).limit(1)
    with database.reading() as connection:
        if connection.execute(oldest).first() is None:
            return None
    with database.writing() as connection:
        require_lease(connection, holder)
        while found := connection.execute(oldest).first():
            this = update(jobs).where(jobs.c.id == found.id)
            if found.attempt < ATTEMPT_LIMIT:
                started = this.values(
                    status="running",
                    attempt=found.attempt + 1,
                    progress=0,
                    started_at=clock(connection),
                )
                return _job(connection.execute(started.returning(jobs)).one())
            error = f"The trainer stopped {ATTEMPT_LIMIT} times in this job. Is it out of memory?"
            connection.execute(this.values(_ending(connection, "failed", error=error)))
    return None


def update_job(connection: Connection, job: Job, **values: Any) -> None:
    """The attempt number is a fence: only the latest claim of a running job gets through."""
    lock_training(connection)
    mine = update(jobs).where(
        jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.status == "running"
    )
    if not connection.execute(mine.values(values)).rowcount:
        raise JobStoppedError


def finish_job(connection: Connection, job: Job, status: Status, **values: Any) -> None:
    update_job(connection, job, **_ending(connection, status, **values))


def cancel_unfinished(connection: Connection, note: str, *, only_automatic: bool = False) -> None:
    """A running job is fenced out at once, so it can publish nothing."""
    ending = update(jobs).where(_IS_UNFINISHED).values(_ending(connection, "cancelled", note=note))
    connection.execute(ending.where(jobs.c.automatic) if only_automatic else ending)


def prune_jobs(connection: Connection) -> None:
    old = [job.id for job in read_jobs(connection)[FINISHED_JOBS_KEPT:]]
    connection.execute(delete(jobs).where(jobs.c.id.in_(old), ~_IS_UNFINISHED))


def _ending(connection: Connection, status: Status, **values: Any) -> dict[str, Any]:
    return {"status": status, "stage": None, "finished_at": clock(connection), **values}
