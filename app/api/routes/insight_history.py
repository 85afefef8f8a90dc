"""The ratings and events that an operator browses. These go to the database."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Any, TypedDict

from fastapi import Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection

from app.api.access import ADMIN, keyed_router
from app.api.routes.insight import Count
from app.api.schemas import INTEGER_LIMIT
from app.api.service import Service, service_of
from app.dashboard.event_counts import EventCounts, event_counts
from app.data.graph import UNKNOWN
from app.errors import InvalidInputError
from app.rules import Name, from_microseconds
from app.serving.answers import NamedItem
from app.store.insight import Order, read_events, read_ratings

router = keyed_router(ADMIN, "Insight")


def _given_ids(user_id: Name | None = None, item_id: Name | None = None) -> dict[str, str]:
    return {name: id_ for name, id_ in (("user_id", user_id), ("item_id", item_id)) if id_}


GivenIds = Annotated[dict[str, str], Depends(_given_ids)]


def _owner(ids: GivenIds) -> dict[str, str]:
    if not ids:
        raise InvalidInputError("Give a user_id or an item_id.")
    return ids


Owner = Annotated[dict[str, str], Depends(_owner)]
Offset = Annotated[int, Query(ge=0, le=INTEGER_LIMIT)]


class TitledRating(NamedItem):
    user_id: str
    rating: float
    timestamp: datetime


class TitledEvent(NamedItem):
    user_id: str
    type: str
    timestamp: datetime


class TitledRatings(TypedDict):
    ratings: list[TitledRating]


class TitledEvents(TypedDict):
    events: list[TitledEvent]


@router.get("/insight/ratings")
async def browse_ratings(
    request: Request, ids: Owner, order: Order = "newest", offset: Offset = 0, n: Count = 20
) -> TitledRatings:
    """The ratings of one user or one item, with titles."""
    read = partial(read_ratings, ids=ids, order=order, offset=offset, count=n)
    return {"ratings": await _titled(service_of(request), read)}


@router.get("/insight/events")
async def browse_events(
    request: Request, ids: Owner, type: Name | None = None, offset: Offset = 0, n: Count = 20
) -> TitledEvents:
    """The events of one user or one item, newest first, with titles."""
    wanted = ids if type is None else ids | {"type": type}
    read = partial(read_events, wanted=wanted, offset=offset, count=n)
    return {"events": await _titled(service_of(request), read)}


@router.get("/insight/event-types")
def events_by_type(request: Request, ids: GivenIds) -> EventCounts:
    """How many events of each type the site has, or one user or item."""
    service = service_of(request)
    return event_counts(service.database, ids, service.tailer.position.revision)


async def _titled(service: Service, read: Callable[[Connection], Sequence[Any]]) -> list[Any]:
    def connect_and_read() -> Sequence[Any]:
        with service.database.reading() as connection:
            return read(connection)

    rows = await run_in_threadpool(connect_and_read)
    live = service.tailer.position.engine.community
    items = live.items.rows([row.item_id for row in rows]).tolist()
    return [
        {
            **row._asdict(),
            "title": None if item == UNKNOWN else live.titles[item] or None,
            "timestamp": from_microseconds(row.timestamp),
        }
        for row, item in zip(rows, items, strict=True)
    ]
