"""Training jobs."""

from datetime import datetime
from typing import TypedDict

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, JsonValue

from app.api.access import ADMIN, keyed_router
from app.api.problems import documented
from app.api.schemas import PathNumber, TrainRequest
from app.api.service import service_of
from app.store.jobs import Job, Status, cancel_job, read_job, read_jobs
from app.training import request_training

router = keyed_router(ADMIN, "Training")


class JobView(BaseModel):
    job_id: int
    status: Status
    progress: float = Field(description="From 0 to 1.")
    stage: str | None
    model: str
    params: dict[str, JsonValue]
    automatic: bool
    attempt: int
    model_version: int | None
    error: str | None
    note: str | None = Field(description="Why it was displaced, or why its model does not serve.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Jobs(TypedDict):
    jobs: list[JobView]


def _view(job: Job) -> JobView:
    return JobView(job_id=job.id, **job._asdict())


@router.post("/train", status_code=202, responses=documented(409))
def start_training(
    request: Request, response: Response, body: TrainRequest | None = None
) -> JobView:
    """Queues a job, or returns an equal one that is still queued. Its model will be served."""
    body = body or TrainRequest(model=None)
    job = request_training(service_of(request).database, body.model, body.params or {})
    response.headers["Location"] = f"{request.scope['root_path']}/train/{job.id}"
    return _view(job)


@router.get("/train")
def list_jobs(request: Request) -> Jobs:
    """Recent jobs, newest first."""
    with service_of(request).database.reading() as connection:
        return {"jobs": [_view(job) for job in read_jobs(connection)]}


@router.get("/train/{job_id}", responses=documented(404))
async def get_job(request: Request, job_id: PathNumber) -> JobView:
    """By the time this says `succeeded`, the process that says so serves the model."""
    service = service_of(request)

    def read() -> Job:
        with service.database.reading() as connection:
            return read_job(connection, job_id)

    job = await run_in_threadpool(read)
    if job.status == "succeeded":
        await service.tailer.settle()
    return _view(job)


@router.delete("/train/{job_id}", responses=documented(404, 409))
def cancel_training(request: Request, job_id: PathNumber) -> JobView:
    """Cancels a queued or running job."""
    return _view(cancel_job(service_of(request).database, job_id))
