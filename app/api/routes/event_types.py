"""Listing the event types in use, and freeing one that was sent by mistake."""

from typing import Annotated, TypedDict

from fastapi import Path, Request
from starlette.concurrency import iterate_in_threadpool

from app.api.access import ADMIN, SITE, keyed_router
from app.api.routes.writes import Deleted
from app.api.schemas import PathId
from app.api.service import service_of
from app.records.events import TYPE_COUNT_LIMIT
from app.store.event_types import read_types
from app.store.sweeps import retire_type

router = keyed_router(SITE, "Stored data")
admin_router = keyed_router(ADMIN, "Erasure")


class EventTypes(TypedDict):
    types: list[str]
    limit: int


@router.get("/events/types")
def event_types(request: Request) -> EventTypes:
    """The event types that have been written, and how many a site may have."""
    with service_of(request).database.reading() as connection:
        return {"types": list(read_types(connection)), "limit": TYPE_COUNT_LIMIT}


@admin_router.delete("/events/types/{type}")
async def delete_event_type(
    request: Request, name: Annotated[PathId, Path(alias="type")]
) -> Deleted:
    """Deletes every event of this type, which makes room for another type."""
    service = service_of(request)
    async for commit in iterate_in_threadpool(retire_type(service.database, name)):
        if commit:
            await service.tailer.take_own(commit)
    return {"revision": service.tailer.position.revision}
