"""An event: something that a user did with an item, such as a view or a purchase."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NotRequired, TypedDict

from pydantic import Field, with_config

from app.data.changes import Kind
from app.records.spec import ITEM_ID, TIMESTAMP, USER_ID, Column, Key, Record
from app.rules import NO_NUL, Pair, Timestamp, to_microseconds

TYPE_COUNT_LIMIT = 64
TYPE_LENGTH_LIMIT = 64

EventType = Annotated[str, Field(min_length=1, max_length=TYPE_LENGTH_LIMIT, pattern=NO_NUL)]


@with_config(extra="forbid")
class Event(Pair):
    type: EventType
    timestamp: NotRequired[Timestamp | None]


class StoredEvent(TypedDict):
    item_id: str
    type: str
    timestamp: datetime


def _keys(rows: Sequence[Event], now: int) -> list[Key]:
    """Events without a time are a microsecond apart, which keeps their order and their repeats."""
    return [
        (
            row["user_id"],
            row["item_id"],
            row["type"],
            moment if (given := row.get("timestamp")) is None else to_microseconds(given),
        )
        for moment, row in enumerate(rows, now)
    ]


EVENTS = Record(
    name="events",
    summary="Stores what a user did with an item. With a timestamp, a retry changes nothing.",
    example={"user_id": "42", "item_id": "7", "type": "view"},
    kind=Kind.EVENT,
    row=Event,
    stored=StoredEvent,
    key=(USER_ID, ITEM_ID, Column("type"), TIMESTAMP),
    keys=_keys,
    logged=list,
)
