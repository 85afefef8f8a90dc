"""Storing and deleting each kind of record, and whole users and items."""

from functools import cache
from typing import Annotated, Any, TypedDict

from fastapi import Body, Query, Request
from pydantic import Field, create_model, with_config

from app.api.access import ADMIN, SITE, keyed_router
from app.api.schemas import MANY, PathId, one_or_many
from app.api.service import Service, service_of
from app.errors import InvalidInputError
from app.records import RECORDS, USER_RECORDS, Record
from app.rules import Id, Name
from app.store.writes import Delete, DeleteItem, DeleteUser, MergeUsers, Upsert, Write

router = keyed_router(SITE, "Writes")
admin_router = keyed_router(ADMIN, "Erasure")


Revision = Annotated[int, Field(description="As `min_revision`, shows this on any replica.")]


class Deleted(TypedDict):
    revision: Revision


class Receipt(TypedDict):
    accepted: int
    ignored: Annotated[int, Field(description="Rows older than what was stored or deleted.")]
    revision: Revision


@with_config(extra="forbid")
class Merge(TypedDict):
    from_user_id: Id


@cache
def batch_of(record: Record) -> Any:
    """The type of a body that holds one such record, or an array."""
    return Annotated[list[record.row], MANY, one_or_many(record.row)]  # type: ignore[name-defined]


def _add_post_route(record: Record) -> None:
    body: Any = Annotated[batch_of(record), Body(examples=[record.example, [record.example]])]

    async def add(request: Request, rows: body) -> Receipt:
        return await store(service_of(request), Upsert(record, rows))

    description = f"{record.summary} Takes one or an array, whole or not at all."
    router.post(f"/{record.name}", name=f"add_{record.name}", description=description)(add)


def _add_delete_route(record: Record) -> None:
    fields: dict[str, Any] = {
        column.name: Name if column.refers else (Name | None, None)
        for column in record.key
        if not column.is_time
    }
    # A mistyped `type` that was ignored would delete more than was asked.
    query = create_model(f"Delete_{record.name}", __config__={"extra": "forbid"}, **fields)

    async def remove(request: Request, key: Annotated[query, Query()]) -> Deleted:
        given = tuple(part for part in dict(key).values() if part is not None)
        return await _delete(request, Delete(record, given))

    description = "Deletes what matches. It is no error if nothing does."
    router.delete(f"/{record.name}", name=f"delete_{record.name}", description=description)(remove)


for _record in RECORDS.values():
    _add_post_route(_record)
for _record in USER_RECORDS:
    _add_delete_route(_record)


@router.post("/users/{user_id}/merge")
async def merge_users(
    request: Request,
    user_id: PathId,
    body: Annotated[Merge, Body(examples=[{"from_user_id": "guest-9"}])],
) -> Receipt:
    """Moves every record of `from_user_id` to this user, as when a guest signs in."""
    if body["from_user_id"] == user_id:
        raise InvalidInputError("from_user_id: must differ from the user in the path")
    return await store(service_of(request), MergeUsers(user_id, body["from_user_id"]))


@admin_router.delete("/users/{user_id}")
async def delete_user(request: Request, user_id: PathId) -> Deleted:
    """Deletes every record that names the user, and then all traces."""
    return await _delete(request, DeleteUser(user_id))


@admin_router.delete("/items/{item_id}")
async def delete_item(request: Request, item_id: PathId) -> Deleted:
    """Deletes the item with its ratings and events. To keep those, set `available` to false."""
    return await _delete(request, DeleteItem(item_id))


async def store(service: Service, write: Write) -> Receipt:
    tally, revision = await service.writer.submit(write)
    return {"accepted": tally.accepted, "ignored": tally.ignored, "revision": revision}


async def _delete(request: Request, write: Write) -> Deleted:
    return {"revision": (await store(service_of(request), write))["revision"]}
