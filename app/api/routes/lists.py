"""Lists of items and of people."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Query, Request, Response
from typing_extensions import TypedDict

from app.api.access import SITE, keyed_router
from app.api.responses import as_json
from app.api.schemas import ListQuery, ListRequest, PathId, Read, SimilarQuery
from app.api.service import Service, service_of
from app.api.variants import list_in_variant
from app.data.changes import Change, Kind
from app.data.graph import UNKNOWN
from app.rules import now_microseconds, refuse_off_scale
from app.serving.answers import Listing, ModelVersion, ScoredItem, ScoredUser
from app.serving.engine import ListOptions

STORED_USER_LIST = "/users/{user_id}/recommendations"

router = keyed_router(SITE, "Lists")


class SimilarItems(TypedDict):
    model_version: ModelVersion
    items: list[ScoredItem]


class SimilarUsers(TypedDict):
    model_version: ModelVersion
    users: list[ScoredUser]


@router.get(STORED_USER_LIST, response_model=Listing)
async def recommend_to_user(
    request: Request, user_id: PathId, query: Annotated[ListQuery, Query()]
) -> Response:
    """The best items that the user has not rated or dismissed. An unknown user gets a fallback."""
    return as_json(await list_for_stored_user(service_of(request), user_id, query))


async def list_for_stored_user(service: Service, user_id: str, query: ListQuery) -> Listing:
    engine = await service.tailer.engine_for(query.min_revision, (user_id,))

    def make_list(query: ListQuery) -> Listing:
        # An id may hold a comma itself, so only a value that names no item is split.
        exclude = [
            item_id
            for value in query.exclude
            for item_id in (
                value.split(",") if engine.community.items.row(value) == UNKNOWN else [value]
            )
        ]
        return engine.recommend(user_id, _options(service, query, exclude))

    return list_in_variant(service, user_id, query, make_list)


@router.post("/recommendations", response_model=Listing)
async def recommend(
    request: Request, body: ListRequest, read: Annotated[Read, Query()]
) -> Response:
    """A list for a visitor who is not stored, or a ranking of your own candidates."""
    service = service_of(request)
    stored = () if body.user_id is None else (body.user_id,)
    engine = await service.tailer.engine_for(max(body.min_revision, read.min_revision), stored)
    if refusal := refuse_off_scale(body.ratings, engine.scale, "ratings"):
        raise refusal
    now = now_microseconds()
    extra: list[Change] = [
        *[(Kind.RATING, "", row["item_id"], (row["rating"], now)) for row in body.ratings],
        *[(Kind.TRUST, "", row["trustee_id"], row.get("weight", 1.0)) for row in body.trusts],
    ]

    def make_list(body: ListRequest) -> Listing:
        options = _options(service, body, body.exclude, body.candidates)
        return engine.recommend(body.user_id, options, extra or None)

    return as_json(list_in_variant(service, body.user_id, body, make_list))


@router.get("/items/{item_id}/similar")
async def similar_items(
    request: Request, item_id: PathId, query: Annotated[SimilarQuery, Query()]
) -> SimilarItems:
    """Items that the same people pick and like."""
    engine = await service_of(request).tailer.engine_for(query.min_revision)
    return {"model_version": engine.version, "items": engine.similar_items(item_id, query.n)}


@router.get("/users/{user_id}/similar")
async def similar_users(
    request: Request, user_id: PathId, query: Annotated[SimilarQuery, Query()]
) -> SimilarUsers:
    """Whom to follow: people of similar taste whom the user does not trust yet."""
    engine = await service_of(request).tailer.engine_for(query.min_revision, (user_id,))
    return {"model_version": engine.version, "users": engine.similar_users(user_id, query.n)}


def _options(
    service: Service,
    query: ListQuery,
    exclude: Sequence[str],
    candidates: Sequence[str] | None = None,
) -> ListOptions:
    return ListOptions(
        n=query.n,
        categories=query.category,
        exclude=exclude,
        candidates=candidates,
        order=query.order,
        novelty=query.novelty,
        explain=query.explain,
        name_users=service.settings.explain_names_users,
        cursor=query.cursor,
    )
