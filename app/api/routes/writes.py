"""Storing and deleting ratings, trust, items and dismissals."""

from typing import Annotated, Any

from fastapi import Body, Request
from pydantic import Field
from typing_extensions import TypedDict

from app.api.access import ADMIN, SITE, keyed_router
from app.api.schemas import MANY, PathId, one_or_many
from app.api.service import Service, service_of
from app.rules import EdgeToAnother, Item, Name, Pair, Rating
from app.store.upserts import DISMISSALS, ITEMS, RATINGS, TRUST
from app.store.writes import Delete, DeleteItem, DeleteUser, Upsert, Write

router = keyed_router(SITE, "Writes")
admin_router = keyed_router(ADMIN, "Erasure")

Ratings = Annotated[list[Rating], MANY, one_or_many(Rating)]
Edges = Annotated[list[EdgeToAnother], MANY, one_or_many(EdgeToAnother)]
Items = Annotated[list[Item], MANY, one_or_many(Item)]
Pairs = Annotated[list[Pair], MANY, one_or_many(Pair)]


class Deleted(TypedDict):
    revision: Annotated[int, Field(description="As `min_revision`, shows this on any replica.")]


class Receipt(Deleted):
    accepted: int
    ignored: Annotated[int, Field(description="Rows older than what was stored.")]


def _example(**row: object) -> Any:
    return Body(examples=[row, [row]])


@router.post("/ratings")
async def add_ratings(
    request: Request, rows: Annotated[Ratings, _example(user_id="42", item_id="7", rating=4)]
) -> Receipt:
    """Stores one rating or an array, whole or not at all. Of two timestamps the newer wins."""
    return await store(service_of(request), Upsert(RATINGS, rows))


@router.post("/trust")
async def add_trust(
    request: Request, rows: Annotated[Edges, _example(truster_id="42", trustee_id="43", weight=1)]
) -> Receipt:
    """Stores that one user trusts or follows another."""
    return await store(service_of(request), Upsert(TRUST, rows))


@router.post("/items")
async def describe_items(
    request: Request,
    rows: Annotated[Items, _example(item_id="7", title="Salt and Tide", categories=["Drama"])],
) -> Receipt:
    """Describes items. A field that is left out keeps its value."""
    return await store(service_of(request), Upsert(ITEMS, rows))


@router.post("/dismissals")
async def dismiss(
    request: Request, rows: Annotated[Pairs, _example(user_id="42", item_id="8")]
) -> Receipt:
    """Keeps an item that was seen or is unwanted out of a user's lists."""
    return await store(service_of(request), Upsert(DISMISSALS, rows))


@router.delete("/ratings")
async def delete_rating(request: Request, user_id: Name, item_id: Name) -> Deleted:
    return await _delete(request, Delete(RATINGS, (user_id, item_id)))


@router.delete("/trust")
async def delete_trust(request: Request, truster_id: Name, trustee_id: Name) -> Deleted:
    return await _delete(request, Delete(TRUST, (truster_id, trustee_id)))


@router.delete("/dismissals")
async def delete_dismissal(request: Request, user_id: Name, item_id: Name) -> Deleted:
    return await _delete(request, Delete(DISMISSALS, (user_id, item_id)))


@admin_router.delete("/users/{user_id}")
async def delete_user(request: Request, user_id: PathId) -> Deleted:
    """Deletes the user's ratings, dismissals and edges in both directions, and all traces."""
    return await _delete(request, DeleteUser(user_id))


@admin_router.delete("/items/{item_id}")
async def delete_item(request: Request, item_id: PathId) -> Deleted:
    """Deletes the item with its ratings. To keep those, set `available` to false instead."""
    return await _delete(request, DeleteItem(item_id))


async def store(service: Service, write: Write) -> Receipt:
    tally, revision = await service.writer.submit(write)
    return {"accepted": tally.accepted, "ignored": tally.ignored, "revision": revision}


async def _delete(request: Request, write: Write) -> Deleted:
    return {"revision": (await store(service_of(request), write))["revision"]}
