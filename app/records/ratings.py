"""A rating: how much a user liked an item. Of two for one pair, the newer stands."""

from datetime import datetime
from typing import NotRequired, TypedDict

from pydantic import with_config

from app.data.changes import Kind
from app.records.spec import ITEM_ID, TIMESTAMP, USER_ID, Column, Record, Values
from app.rules import RETRY_SECONDS, Pair, Stars, Timestamp, to_microseconds


@with_config(extra="forbid")
class Rating(Pair):
    rating: Stars
    timestamp: NotRequired[Timestamp | None]


class StoredRating(TypedDict):
    item_id: str
    rating: float
    timestamp: datetime


def _merge(row: Rating, stored: Values | None, now: int) -> Values | None:
    given = row.get("timestamp")
    if given is not None:
        moment = to_microseconds(given)
        return None if stored and stored[1] > moment else (row["rating"], moment)
    if stored is None:
        return (row["rating"], now)
    if stored[0] == row["rating"] and now - stored[1] < RETRY_SECONDS * 1e6:
        return stored
    # Strictly newer than a rating from a clock that ran ahead, whose retry would win a tie.
    return (row["rating"], max(now, stored[1] + 1))


RATINGS = Record(
    name="ratings",
    summary="Stores how much a user liked an item. Of two timestamps the newer wins.",
    example={"user_id": "42", "item_id": "7", "rating": 4},
    kind=Kind.RATING,
    row=Rating,
    stored=StoredRating,
    key=(USER_ID, ITEM_ID),
    values=(Column("rating", float), TIMESTAMP),
    merge=_merge,
    logged=list,
)
