"""Model versions, and choosing the one that serves."""

from datetime import datetime
from typing import Any, TypedDict

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from app.api.access import ADMIN, keyed_router
from app.api.problems import documented
from app.api.schemas import PathNumber
from app.api.service import Service, service_of
from app.artifacts.store import ArtifactStore
from app.configs import CONFIGS, DEFAULT_MODEL
from app.store import registry

router = keyed_router(ADMIN, "Models")


class ModelView(BaseModel):
    version: int
    model: str
    params: dict[str, Any]
    automatic: bool
    active: bool
    pinned: bool = Field(description="Rolled back to: automatic training waits until it is lifted.")
    refusal: str | None = Field(description="Why the gate kept it from serving.")
    revision: int = Field(description="The last write that it was trained on.")
    created_at: datetime
    metrics: dict[str, Any] = Field(description="On ratings held out of a trial fit.")
    curve: list[dict[str, float]] = Field(description="The trial fit's learning curve.")
    chosen: dict[str, Any] = Field(description="Settings that the fit chose from the data.")
    trained_on: dict[str, int]
    seconds: float


class Models(TypedDict):
    models: list[ModelView]


class Kind(TypedDict):
    model: str
    default: bool
    params: dict[str, Any]


class Kinds(TypedDict):
    kinds: list[Kind]


@router.get("/models")
def list_models(request: Request) -> Models:
    """The versions that are kept, newest first."""
    return _read_models(service_of(request))


@router.get("/models/kinds")
def list_model_kinds() -> Kinds:
    """The models that can be trained, each with the JSON schema of its parameters."""
    return {
        "kinds": [
            {"model": name, "default": name == DEFAULT_MODEL, "params": config.model_json_schema()}
            for name, config in CONFIGS.items()
        ]
    }


@router.post("/models/{version}/activate", responses=documented(404, 409))
async def activate_model(request: Request, version: PathNumber) -> Models:
    """Serves this version, with all later writes applied. Any but the newest stays pinned."""
    service = service_of(request)

    def check_and_activate() -> Models:
        with service.database.reading() as connection:
            record = registry.read_model(connection, version)
        ArtifactStore(service.database, service.settings).verify(record)
        registry.activate(service.database, version)
        return _read_models(service)

    models = await run_in_threadpool(check_and_activate)
    await service.tailer.settle()
    return models


@router.delete("/models/pin")
def unpin_model(request: Request) -> Models:
    """Lifts a rollback, so that automatic training may replace the active model again."""
    registry.unpin(service_of(request).database)
    return _read_models(service_of(request))


def _read_models(service: Service) -> Models:
    with service.database.reading() as connection:
        views = [
            ModelView(**record._asdict(), **registry.read_report(connection, record.version))
            for record in registry.read_models(connection)
        ]
    return {"models": views}
