"""Health and metrics."""

from typing import Literal, TypedDict

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from app.api.access import SCRAPER, keyed_router
from app.api.meters import exposition
from app.api.problems import documented
from app.api.routing import StrictRoute
from app.api.service import service_of
from app.serving.answers import ModelVersion

router = APIRouter(route_class=StrictRoute, tags=["Health"], responses=documented(422))
metrics_router = keyed_router(SCRAPER, "Health")


class Liveness(TypedDict):
    status: Literal["alive"]


class Readiness(TypedDict):
    status: Literal["ready", "degraded"]
    database: Literal["up", "down"]
    model_version: ModelVersion
    active_version: int | None


@router.get("/health/live")
async def check_liveness() -> Liveness:
    return {"status": "alive"}


@router.get("/health/ready")
async def check_readiness(request: Request) -> Readiness:
    """200 while reads can be answered. Degraded without the database, or the active model."""
    tailer = service_of(request).tailer
    up = tailer.database_is_up
    return {
        "status": "ready" if up and not tailer.lacks_active_model() else "degraded",
        "database": "up" if up else "down",
        "model_version": tailer.position.engine.version,
        "active_version": tailer.active and tailer.active[0],
    }


@metrics_router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> PlainTextResponse:
    """Prometheus text."""
    return PlainTextResponse(exposition(service_of(request)), media_type=CONTENT_TYPE_LATEST)
