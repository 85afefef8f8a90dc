"""Lists of items and of people."""

import asyncio
from functools import partial
from time import monotonic
from typing import Annotated, TypedDict

from fastapi import Query, Request, Response

from app.api.access import SITE, keyed_router
from app.api.list_schemas import (
    ListQuery,
    ListRequest,
    Options,
    PageRequest,
    Row,
    SimilarItemsQuery,
)
from app.api.responses import as_json
from app.api.schemas import PathId, Read, SimilarQuery
from app.api.service import Service, service_of
from app.api.variants import list_in_variant
from app.data.live import History
from app.errors import InvalidInputError
from app.serving.answers import Listing, ModelVersion, ScoredUser
from app.serving.engine import Engine
from app.serving.options import Page

STORED_USER_LIST = "/users/{user_id}/recommendations"
TURN_SECONDS = 0.005  # for which a page's rows may hold the event loop

router = keyed_router(SITE, "Lists")


class Rows(TypedDict):
    rows: list[Listing]


class SimilarUsers(TypedDict):
    model_version: ModelVersion
    users: list[ScoredUser]


@router.get(STORED_USER_LIST, response_model=Listing)
async def recommend_to_user(
    request: Request, user_id: PathId, query: Annotated[ListQuery, Query()]
) -> Response:
    """The best items that the user has not met or dismissed. An unknown user gets a fallback."""
    return as_json(await list_for_stored_user(service_of(request), user_id, query))


async def list_for_stored_user(service: Service, user_id: str, query: ListQuery) -> Listing:
    engine = await service.tailer.engine_for(query.min_revision, (user_id,))
    await engine.filters.prepare(query.category, query.filter)
    return list_in_variant(service, user_id, query, partial(_from_url, service, engine, user_id))


@router.post("/recommendations", response_model=Listing)
async def recommend(
    request: Request, body: ListRequest, read: Annotated[Read, Query()]
) -> Response:
    """A list for a visitor who is not stored, or a ranking of your own candidates."""
    service = service_of(request)
    engine = await _engine(service, max(body.min_revision, read.min_revision), body.user_id)
    await engine.filters.prepare(body.category, body.filter)
    return as_json(_from_json(service, engine, body.user_id, body.history(engine.scale), body))


@router.post("/pages", response_model=Rows)
async def fill_page(
    request: Request, body: PageRequest, read: Annotated[Read, Query()]
) -> Response:
    """Several lists for one person, with no item twice. Earlier rows choose first."""
    service = service_of(request)
    engine = await _engine(service, max(body.min_revision, read.min_revision), body.user_id)
    history, page, rows, began = body.history(engine.scale), Page(), [], monotonic()
    for place, row in enumerate(body.rows):
        if monotonic() - began > TURN_SECONDS:
            await asyncio.sleep(0)
            began = monotonic()
        try:
            await engine.filters.prepare(row.category, row.filter)
            rows.append(_from_json(service, engine, body.user_id, history, row, page))
        except InvalidInputError as error:
            raise InvalidInputError(f"rows[{place}].{error}") from None
    return as_json(Rows(rows=rows))


@router.get("/items/{item_id}/similar", response_model=Listing)
async def similar_items(
    request: Request, item_id: PathId, query: Annotated[SimilarItemsQuery, Query()]
) -> Response:
    """Items that the same people pick and like."""
    service = service_of(request)
    engine = await _engine(service, query.min_revision, query.user_id)
    await engine.filters.prepare(query.category, query.filter)
    return as_json(_from_url(service, engine, query.user_id, query, item_id))


@router.get("/users/{user_id}/similar")
async def similar_users(
    request: Request, user_id: PathId, query: Annotated[SimilarQuery, Query()]
) -> SimilarUsers:
    """Whom to follow: people of similar taste whom the user does not trust yet."""
    engine = await service_of(request).tailer.engine_for(query.min_revision, (user_id,))
    return {"model_version": engine.version, "users": engine.similar_users(user_id, query.n)}


async def _engine(service: Service, min_revision: int, user_id: str | None) -> Engine:
    return await service.tailer.engine_for(min_revision, () if user_id is None else (user_id,))


def _from_url(
    service: Service,
    engine: Engine,
    user_id: str | None,
    query: Options,
    similar_to: str | None = None,
) -> Listing:
    exclude = engine.split_item_ids(query.exclude)
    names_users = service.settings.explain_names_users
    return engine.recommend(user_id, query.for_engine(exclude, names_users, None, similar_to))


def _from_json(
    service: Service,
    engine: Engine,
    user_id: str | None,
    history: History | None,
    row: Row,
    page: Page | None = None,
) -> Listing:
    def make_list(row: Row) -> Listing:
        names_users = service.settings.explain_names_users
        options = row.for_engine(row.exclude, names_users, row.candidates, row.similar_to)
        return engine.recommend(user_id, options, history, page)

    if row.similar_to is not None:
        return make_list(row)
    return list_in_variant(service, user_id, row, make_list)
