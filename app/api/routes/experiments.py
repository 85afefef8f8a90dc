"""Live experiments on lists."""

from math import isclose
from typing import Annotated, Any, Self, TypedDict

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from app.api.access import ADMIN, keyed_router
from app.api.list_schemas import ListRequest, Options
from app.api.problems import documented
from app.api.routes.lists import recommend
from app.api.schemas import PathId, Read
from app.api.service import Service, service_of
from app.api.variants import OPTION_NAMES
from app.experiments.assignment import Variant
from app.experiments.report import ExperimentReport, report
from app.rules import Name
from app.store import experiments

VARIANT_LIMIT = 10

router = keyed_router(ADMIN, "Experiments")


def _list_options(options: dict[str, Any]) -> dict[str, Any]:
    if options.keys() - OPTION_NAMES:
        raise ValueError(f"The options are {', '.join(OPTION_NAMES)}")
    Options.model_validate(options)
    return options


def _fit_for_a_path(name: str) -> str:
    if name in (".", ".."):
        raise ValueError("A URL cannot hold this name")
    return name


class VariantRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    share: float = Field(ge=0.001, lt=1, strict=True, description="Of the users. They add up to 1.")
    options: Annotated[dict[str, Any], AfterValidator(_list_options)] | None = Field(
        None, description="Defaults for the options of this variant's lists."
    )


class ExperimentRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {
                    "name": "against-trending",
                    "variants": [
                        {"name": "trending", "share": 0.5, "options": {"order": "trending"}},
                        {"name": "personal", "share": 0.5},
                    ],
                }
            ]
        },
    )

    name: Annotated[Name, AfterValidator(_fit_for_a_path)]
    variants: list[VariantRequest] = Field(
        min_length=2, max_length=VARIANT_LIMIT, description="The first is the control."
    )

    @model_validator(mode="after")
    def _is_a_split(self) -> Self:
        if len({variant.name for variant in self.variants}) < len(self.variants):
            raise ValueError("Each variant needs a name of its own")
        total = sum(variant.share for variant in self.variants)
        if not isclose(total, 1, abs_tol=0.011):  # three times 0.33 will do
            raise ValueError(f"The shares must add up to 1, not {total:g}")
        return self


class Experiments(TypedDict):
    experiments: list[ExperimentReport]


@router.post("/experiments", status_code=201, responses=documented(409))
async def start_experiment(request: Request, body: ExperimentRequest) -> ExperimentReport:
    """Splits users between variants of their `order=best` lists. One runs at a time."""
    service, total = service_of(request), sum(variant.share for variant in body.variants)
    variants = [Variant(one.name, one.share / total, one.options or {}) for one in body.variants]
    for variant in variants:  # only a list can tell that a filter names what no item has
        await recommend(request, ListRequest.model_validate(variant.options), Read())
    await run_in_threadpool(experiments.start_experiment, service.database, body.name, variants)
    await service.enrolment.wait_for_other_workers()
    return (await run_in_threadpool(_read_reports, service, body.name))[0]


@router.get("/experiments")
async def list_experiments(request: Request) -> Experiments:
    """Newest first."""
    service = service_of(request)
    await service.enrolment.sync()
    return {"experiments": await run_in_threadpool(_read_reports, service)}


@router.get("/experiments/{name}", responses=documented(404))
async def experiment_report(request: Request, name: PathId) -> ExperimentReport:
    """Look as often as you like: the intervals allow for it."""
    service = service_of(request)
    await service.enrolment.sync()
    return (await run_in_threadpool(_read_reports, service, name))[0]


@router.delete("/experiments/{name}", responses=documented(404))
async def end_experiment(request: Request, name: PathId) -> ExperimentReport:
    """Ends it, and keeps its report."""
    service = service_of(request)
    await service.enrolment.wait_for_other_workers()  # to record their last lists
    await run_in_threadpool(experiments.end_experiment, service.database, name)
    await service.enrolment.wait_for_other_workers()
    return (await run_in_threadpool(_read_reports, service, name))[0]


def _read_reports(service: Service, name: str | None = None) -> list[ExperimentReport]:
    with service.database.reading() as connection:
        found = (
            experiments.read_experiments(connection)
            if name is None
            else [experiments.read_experiment(connection, name)]
        )
        return [report(one, experiments.read_counts(connection, one)) for one in found]
