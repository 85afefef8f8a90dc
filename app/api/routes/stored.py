"""Reading back what is stored. These go to the database, so they are never behind."""

from base64 import b64decode, urlsafe_b64encode
from datetime import datetime
from typing import Annotated, Any, TypedDict

from fastapi import Query, Request, Response
from pydantic import Field, TypeAdapter
from pydantic_core import to_json

from app.api.access import SITE, keyed_router
from app.api.problems import documented
from app.api.schemas import PageQuery, PathId
from app.api.service import service_of
from app.errors import InvalidInputError, NotFoundError
from app.records import BLOCKS, TRUST, USER_RECORDS, Record
from app.records.items import StoredItem
from app.records.spec import Key
from app.rules import Name, from_microseconds
from app.store.experiments import read_exposure
from app.store.lookups import Rows, read_former_ids, read_item, read_naming, read_page

router = keyed_router(SITE, "Stored data")

_NAME = TypeAdapter[str](Name)
_TIME = TypeAdapter[int](Annotated[int, Field(ge=-(2**63), lt=2**63)])
_CURSOR_SEPARATOR = "\0"  # which no id holds
# Where an export puts the rows in which someone else names the user.
_INCOMING = {TRUST: "trusted_by", BLOCKS: "blocked_by"}


class Truster(TypedDict):
    truster_id: str
    weight: float


class Blocker(TypedDict):
    user_id: str


class Exposure(TypedDict):
    name: str
    variant: str
    shown_at: datetime


def _answer_type(name: str, records: tuple[Record, ...], **more: Any) -> Any:
    lists = {record.name: list[record.stored] for record in records}  # type: ignore[name-defined]
    return TypedDict(name, lists | more)  # type: ignore[operator]


def _add_page_route(record: Record) -> None:
    def read(request: Request, user_id: PathId, page: Annotated[PageQuery, Query()]) -> Response:
        after = _read_cursor(record, page.cursor) if page.cursor else None
        with service_of(request).database.reading() as connection:
            rows = read_page(connection, record, user_id, after, page.n + 1)
        cursor = _cursor(rows[-2][1 : len(record.key)]) if len(rows) > page.n else None
        shown = _without(record.ids[0], record, rows[: page.n])
        return _json({record.name: shown, "next_cursor": cursor})

    router.get(
        f"/users/{{user_id}}/{record.name}",
        name=f"list_{record.name}",
        description=f"The user's {record.name}, in order of `{record.ids[1]}`.",
        response_model=_answer_type(
            f"{record.name.title()}Page", (record,), next_cursor=str | None
        ),
    )(read)


for _record in USER_RECORDS:
    _add_page_route(_record)


@router.get(
    "/users/{user_id}/export",
    response_model=_answer_type(
        "UserExport",
        USER_RECORDS,
        user_id=str,
        trusted_by=list[Truster],
        blocked_by=list[Blocker],
        merged_from=list[str],
        experiment=Exposure | None,
    ),
)
def export_user(request: Request, user_id: PathId) -> Response:
    """All that is stored about the user, as of one moment."""
    export: dict[str, Any] = {"user_id": user_id}
    export |= {record.name: [] for record in USER_RECORDS}
    export |= {name: [] for name in _INCOMING.values()}
    with service_of(request).database.reading() as connection:
        for record, column, rows in read_naming(connection, user_id):
            name = record.name if column == record.ids[0] else _INCOMING[record]
            export[name] = _without(column, record, rows)
        export["merged_from"] = read_former_ids(connection, user_id)
        export["experiment"] = read_exposure(connection, user_id)
    return _json(export)


@router.get("/items/{item_id}", responses=documented(404), response_model=StoredItem)
def get_item(request: Request, item_id: PathId) -> dict[str, Any]:
    """An item exists once it has been described, rated or met in an event."""
    with service_of(request).database.reading() as connection:
        found = read_item(connection, item_id)
    if found is None:
        raise NotFoundError("There is no such item.")
    return {**found, "item_id": item_id, "created_at": from_microseconds(found["created_at"])}


def _json(answer: object) -> Response:
    """Encoded here, in the route's thread, since a long answer would hold the event loop."""
    return Response(to_json(answer), media_type="application/json")


def _without(column: str, record: Record, rows: Rows) -> list[dict[str, Any]]:
    shown = [record.shown(row) for row in rows]
    for row in shown:
        del row[column]
    return shown


def _cursor(key: Key) -> str:
    return urlsafe_b64encode(_CURSOR_SEPARATOR.join(map(str, key)).encode()).rstrip(b"=").decode()


def _read_cursor(record: Record, cursor: str) -> Key:
    try:
        parts = b64decode(f"{cursor}==", b"-_").decode().split(_CURSOR_SEPARATOR)
        return tuple(
            (_TIME if column.is_time else _NAME).validate_python(part)
            for column, part in zip(record.key[1:], parts, strict=True)
        )
    except ValueError:
        raise InvalidInputError("cursor: this is not a next_cursor from this route") from None
