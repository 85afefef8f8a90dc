"""Reading back what is stored. These go to the database, so they are never behind."""

from base64 import b64decode, urlsafe_b64encode
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query, Request
from pydantic import TypeAdapter
from sqlalchemy import Table
from typing_extensions import TypedDict

from app.api.access import SITE, keyed_router
from app.api.problems import documented
from app.api.schemas import PageQuery, PathId
from app.api.service import service_of
from app.errors import InvalidInputError, NotFoundError
from app.rules import Name, from_microseconds
from app.store import tables
from app.store.lookups import read_item, read_page
from app.store.upserts import split_categories

router = keyed_router(SITE, "Stored data")
_NAME = TypeAdapter[str](Name)


class StoredRating(TypedDict):
    item_id: str
    rating: float
    timestamp: datetime


class StoredEdge(TypedDict):
    trustee_id: str
    weight: float


class StoredDismissal(TypedDict):
    item_id: str


class StoredItem(TypedDict):
    item_id: str
    title: str | None
    categories: list[str]
    available: bool


class Page(TypedDict):
    next_cursor: str | None


class RatingsPage(Page):
    ratings: list[StoredRating]


class TrustPage(Page):
    trust: list[StoredEdge]


class DismissalsPage(Page):
    dismissals: list[StoredDismissal]


Paging = Annotated[PageQuery, Query()]


@router.get("/users/{user_id}/ratings")
def user_ratings(request: Request, user_id: PathId, page: Paging) -> RatingsPage:
    """The user's ratings, by item id."""
    rows, cursor = _page(request, tables.ratings, user_id, page)
    ratings: list[StoredRating] = [
        {"item_id": item_id, "rating": rating, "timestamp": from_microseconds(moment)}
        for item_id, rating, moment in rows
    ]
    return {"ratings": ratings, "next_cursor": cursor}


@router.get("/users/{user_id}/trust")
def user_trust(request: Request, user_id: PathId, page: Paging) -> TrustPage:
    """Whom the user trusts, by id."""
    rows, cursor = _page(request, tables.trust, user_id, page)
    trust: list[StoredEdge] = [{"trustee_id": id_, "weight": weight} for id_, weight in rows]
    return {"trust": trust, "next_cursor": cursor}


@router.get("/users/{user_id}/dismissals")
def user_dismissals(request: Request, user_id: PathId, page: Paging) -> DismissalsPage:
    """What the user has dismissed, by id."""
    rows, cursor = _page(request, tables.dismissals, user_id, page)
    return {"dismissals": [{"item_id": item_id} for (item_id,) in rows], "next_cursor": cursor}


@router.get("/items/{item_id}", responses=documented(404))
def item(request: Request, item_id: PathId) -> StoredItem:
    """An item exists once it has been described or rated."""
    with service_of(request).database.reading() as connection:
        found = read_item(connection, item_id)
    if found is None:
        raise NotFoundError("There is no such item.")
    title, joined, available = found
    categories = split_categories(joined)
    return {"item_id": item_id, "title": title, "categories": categories, "available": available}


def _page(
    request: Request, table: Table, user_id: str, page: PageQuery
) -> tuple[Sequence[Any], str | None]:
    after = None
    if page.cursor:
        try:
            after = _NAME.validate_python(b64decode(f"{page.cursor}==", b"-_").decode())
        except ValueError:
            raise InvalidInputError("cursor: this is not a next_cursor from this route") from None
    with service_of(request).database.reading() as connection:
        rows = read_page(connection, table, user_id, after, page.n + 1)
    if len(rows) <= page.n:
        return rows, None
    return rows[:-1], urlsafe_b64encode(rows[-2][0].encode()).rstrip(b"=").decode()
