"""Puts the service together."""

import asyncio
import gc
import multiprocessing
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter
from starlette.routing import BaseRoute

from app.api.access import SECURITY_SCHEMES
from app.api.gateway import EXPECTED_ERRORS, Gateway
from app.api.problems import Problem, as_problem
from app.api.routes import (
    event_types,
    experiments,
    health,
    insight,
    insight_history,
    jobs,
    lists,
    models,
    predictions,
    stored,
    writes,
)
from app.api.service import Service
from app.api.shortcut import Shortcuts
from app.children import terminate_after
from app.dashboard import pages
from app.logs import configure_logs
from app.settings import load_settings

ROUTERS = (
    writes.router,
    predictions.router,
    lists.router,
    stored.router,
    event_types.router,
    jobs.router,
    models.router,
    experiments.router,
    insight.router,
    insight_history.router,
    writes.admin_router,
    event_types.admin_router,
    health.router,
    health.metrics_router,
    pages.router,
)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        problem = TypeAdapter(Problem).json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
        document["components"]["securitySchemes"] = SECURITY_SCHEMES
        return document


def create_app() -> Gateway:
    """Returns once the model is loaded and compiled, so a worker that listens is ready."""
    settings = load_settings()
    configure_logs(settings.log_level)
    if parent := multiprocessing.parent_process():
        terminate_after(parent.join)
    service = Service(settings)
    api = create_api(service)
    api.openapi()  # its first call would hold the event loop for a tenth of a second
    return Gateway(api, service, Shortcuts(hot_routes()))


def hot_routes() -> list[BaseRoute]:
    return [*lists.router.routes, *predictions.router.routes, *writes.router.routes]


def create_api(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_api: FastAPI) -> AsyncIterator[None]:
        gc.freeze()  # spares requests the pauses of walking all that start-up made
        gc.enable()
        upkeep = asyncio.create_task(service.keep_current())
        yield
        upkeep.cancel()
        with suppress(asyncio.CancelledError):
            await upkeep
        service.database.close()

    return _Api(
        title="Tastemaker",
        summary="Recommendations from ratings and trust.",
        version=version("tastemaker"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys((*EXPECTED_ERRORS, Exception), as_problem),
        routes=[route for router in ROUTERS for route in router.routes],
    )
