"""What an operator wants to see of the data. Ids go in the query: a browser rewrites `/../`."""

from datetime import datetime
from typing import Annotated, Any, TypedDict

from fastapi import Query, Request, Response
from pydantic import Field

from app.api.access import ADMIN, keyed_router
from app.api.list_schemas import Options, OrderName, SimilarItemsQuery
from app.api.problems import documented
from app.api.routes.lists import SimilarUsers, similar_items, similar_users
from app.api.schemas import LIST_LIMIT, SimilarQuery
from app.api.service import service_of
from app.api.variants import list_in_variant
from app.arrays import Floats
from app.dashboard.census import USER_RELATIONS, census_of
from app.dashboard.histograms import Bar, count_bars, rating_histogram
from app.data.catalogue import NOT_YET
from app.data.details import unpack_details
from app.data.graph import (
    ACTIONS,
    ACTORS,
    BLOCKED_BY,
    BLOCKS,
    CATEGORIES,
    RATED,
    RATERS,
    TRUSTED_BY,
    TRUSTS,
    UNKNOWN,
)
from app.data.live import LiveCommunity
from app.data.rows import read_row
from app.errors import NotFoundError
from app.rules import ID_LENGTH_LIMIT, Name, from_microseconds
from app.serving.answers import Listing, NamedItem

router = keyed_router(ADMIN, "Insight")

Words = Annotated[
    str, Query(max_length=ID_LENGTH_LIMIT, description="Case, accents and punctuation aside.")
]
Count = Annotated[int, Query(ge=1, le=LIST_LIMIT)]
Actions = Annotated[int, Field(description="Pairs of user and item with a rating or an event.")]


class RatingScale(TypedDict):
    low: float
    high: float


class Overview(TypedDict):
    users: Annotated[int, Field(description="Those whom any record names.")]
    items: Annotated[int, Field(description="Rated, met in an event, or available.")]
    ratings: int
    actions: Actions
    edges: int
    blocks: int
    rating_histogram: list[Bar]
    users_by_ratings: list[Bar]
    items_by_ratings: list[Bar]
    users_by_actions: list[Bar]
    items_by_actions: list[Bar]


class Rated(TypedDict):
    ratings: int
    mean_rating: float | None


class UserSummary(Rated):
    user_id: str
    actions: Actions
    trusts: int
    trusted_by: int


class ItemSummary(NamedItem, Rated):
    actions: Actions
    categories: list[str]
    available: bool


class FoundUsers(TypedDict):
    users: list[UserSummary]


class FoundItems(TypedDict):
    items: list[ItemSummary]


class Trustee(TypedDict):
    user_id: str
    weight: float


class UserProfile(UserSummary):
    rating_histogram: list[Bar]
    trustees: Annotated[list[Trustee], Field(description=f"The first {LIST_LIMIT}.")]
    blocks: int
    blocked_by: int
    blocked: Annotated[list[str], Field(description=f"The first {LIST_LIMIT}.")]


class ItemProfile(ItemSummary):
    rating_histogram: list[Bar]
    description: str | None
    created_at: datetime | None
    attributes: dict[str, Any]


@router.get("/insight/scale")
async def rating_scale(request: Request) -> RatingScale:
    """The lowest and the highest rating that may be given."""
    low, high = service_of(request).tailer.position.engine.scale
    return {"low": low, "high": high}


@router.get("/insight/overview")
async def overview(request: Request) -> Overview:
    """Counts and histograms of all the data, recent writes included."""
    tailer = service_of(request).tailer
    engine = await tailer.engine_for(tailer.position.revision)  # waits for an import to load
    census = census_of(engine.community, engine.scale)
    await census.update(engine.community)
    return {
        "users": len(census.users),
        "items": len(census.items),
        "ratings": census.users.total(RATED),
        "actions": census.users.total(ACTIONS),
        "edges": census.users.total(TRUSTS),
        "blocks": census.users.total(BLOCKS),
        "rating_histogram": census.ratings.bars(),
        "users_by_ratings": count_bars(census.users.by_ratings),
        "items_by_ratings": count_bars(census.items.by_ratings),
        "users_by_actions": count_bars(census.users.by_actions),
        "items_by_actions": count_bars(census.items.by_actions),
    }


@router.get("/insight/users")
async def find_users(request: Request, q: Words = "", n: Count = 20) -> FoundUsers:
    """Users whose id holds every word of `q`: an exact id first, then the most active."""
    engine = service_of(request).tailer.position.engine
    live = engine.community
    rows = await census_of(live, engine.scale).users.find(live, q, n)
    return {"users": [_user_summary(live, row) for row in rows]}


@router.get("/insight/items")
async def find_items(request: Request, q: Words = "", n: Count = 20) -> FoundItems:
    """Items whose title or id holds every word of `q`: exact ones first, then the most popular."""
    engine = service_of(request).tailer.position.engine
    live = engine.community
    rows = await census_of(live, engine.scale).items.find(live, q, n)
    return {"items": [_item_summary(live, row) for row in rows]}


@router.get("/insight/user", responses=documented(404))
async def user_profile(request: Request, user_id: Name) -> UserProfile:
    """How one user rates, and whom they trust and block."""
    engine = await service_of(request).tailer.engine_for(0, (user_id,))
    live = engine.community
    user = live.users.row(user_id)
    if not any(len(read_row(live.graph, relation, user)[0]) for relation in USER_RELATIONS):
        raise NotFoundError("There is no such user.")
    trustees, weights = (part[:LIST_LIMIT].tolist() for part in read_row(live.graph, TRUSTS, user))
    blocked = read_row(live.graph, BLOCKS, user)[0]
    return {
        **_user_summary(live, user),
        "rating_histogram": rating_histogram(read_row(live.graph, RATED, user)[1], engine.scale),
        "trustees": [
            {"user_id": live.users[trustee], "weight": round(weight, 6)}
            for trustee, weight in zip(trustees, weights, strict=True)
        ],
        "blocks": len(blocked),
        "blocked_by": len(read_row(live.graph, BLOCKED_BY, user)[0]),
        "blocked": [live.users[row] for row in blocked[:LIST_LIMIT].tolist()],
    }


@router.get("/insight/item", responses=documented(404))
async def item_profile(request: Request, item_id: Name) -> ItemProfile:
    """What is said of one item, and how it is rated."""
    engine = service_of(request).tailer.position.engine
    live = engine.community
    item = live.items.row(item_id)
    ratings = read_row(live.graph, RATERS, item)[1]
    is_met = len(read_row(live.graph, ACTORS, item)[0]) > 0
    if item == UNKNOWN or not (is_met or live.graph.listable[item] or live.titles[item]):
        raise NotFoundError("There is no such item.")
    details, created = unpack_details(live.details[item]), int(live.catalogue.created[item])
    return {
        **_item_summary(live, item),
        "rating_histogram": rating_histogram(ratings, engine.scale),
        "description": details.get("description"),
        "created_at": None if created == NOT_YET else from_microseconds(created),
        "attributes": details.get("attributes", {}),
    }


@router.get("/insight/recommendations")
async def preview_list(request: Request, user_id: Name, order: OrderName = "best") -> Listing:
    """A user's list with its reasons. A look at it does not enrol them in an experiment."""
    service = service_of(request)
    engine = await service.tailer.engine_for(0, (user_id,))

    def make_list(options: Options) -> Listing:
        names_users = service.settings.explain_names_users
        return engine.recommend(user_id, options.for_engine(options.exclude, names_users))

    asked = Options.model_validate({"order": order, "explain": True})
    return list_in_variant(service, user_id, asked, make_list, is_shown=False)


@router.get("/insight/similar-items", response_model=Listing)
async def browse_similar_items(request: Request, item_id: Name, n: Count = 10) -> Response:
    """As `/items/{id}/similar`, which a browser cannot ask for the ids `.` and `..`."""
    return await similar_items(request, item_id, SimilarItemsQuery.model_validate({"n": n}))


@router.get("/insight/similar-users")
async def browse_similar_users(request: Request, user_id: Name, n: Count = 10) -> SimilarUsers:
    """As `/users/{id}/similar`, for the same reason."""
    return await similar_users(request, user_id, SimilarQuery(n=n, min_revision=0))


def _rated(ratings: Floats) -> Rated:
    mean = round(float(ratings.mean(dtype=float)), 4) if len(ratings) else None
    return {"ratings": len(ratings), "mean_rating": mean}


def _user_summary(live: LiveCommunity, user: int) -> UserSummary:
    return {
        "user_id": live.users[user],
        **_rated(read_row(live.graph, RATED, user)[1]),
        "actions": len(read_row(live.graph, ACTIONS, user)[0]),
        "trusts": len(read_row(live.graph, TRUSTS, user)[0]),
        "trusted_by": len(read_row(live.graph, TRUSTED_BY, user)[0]),
    }


def _item_summary(live: LiveCommunity, item: int) -> ItemSummary:
    categories = read_row(live.graph, CATEGORIES, item)[0].tolist()
    return {
        "item_id": live.items[item],
        "title": live.titles[item] or None,
        **_rated(read_row(live.graph, RATERS, item)[1]),
        "actions": len(read_row(live.graph, ACTORS, item)[0]),
        "categories": [live.categories[category] for category in categories],
        "available": bool(live.graph.listable[item]),
    }
