"""How an incoming row combines with the stored one, for each table that users write to."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import Table

from app.data.changes import Change, Kind
from app.rules import CATEGORY_SEPARATOR, Edge, Item, Pair, Rating, to_microseconds
from app.store import tables
from app.store.keyed import Key, Values

# The same rating again, with no timestamp and this soon, is a retry rather than a new opinion.
RETRY_MICROSECONDS = 600 * 1_000_000


class Target(NamedTuple):
    table: Table
    kind: Kind
    # (incoming row, stored values, now) -> the values to store, or None if the row is outdated
    merge: Callable[[Any, Values | None, int], Values | None]
    logged_value: Callable[[Values], Any]

    def change(self, key: Key, values: Values | None) -> Change:
        value = None if values is None else self.logged_value(values)
        return (int(self.kind), key[0], key[1] if len(key) > 1 else "", value)


def split_categories(joined: str) -> list[str]:
    return joined.split(CATEGORY_SEPARATOR) if joined else []


def _merge_rating(row: Rating, stored: Values | None, now: int) -> Values | None:
    given = row.get("timestamp")
    if given is not None:
        moment = to_microseconds(given)
        return None if stored and stored[1] > moment else (row["rating"], moment)
    if stored is None:
        return (row["rating"], now)
    if stored[0] == row["rating"] and now - stored[1] < RETRY_MICROSECONDS:
        return stored
    return (row["rating"], max(now, stored[1]))  # a clock that ran ahead must not block this one


def _merge_edge(row: Edge, _stored: Values | None, _now: int) -> Values:
    return (row.get("weight", 1.0),)


def _merge_dismissal(_row: Pair, _stored: Values | None, _now: int) -> Values:
    return ()


def _merge_item(row: Item, stored: Values | None, _now: int) -> Values:
    title, categories, available = stored or (None, "", True)
    if "categories" in row:
        categories = CATEGORY_SEPARATOR.join(dict.fromkeys(row["categories"]))
    return (row.get("title", title) or None, categories, row.get("available", bool(available)))


RATINGS = Target(tables.ratings, Kind.RATING, _merge_rating, lambda values: values)
TRUST = Target(tables.trust, Kind.TRUST, _merge_edge, lambda values: values[0])
DISMISSALS = Target(tables.dismissals, Kind.DISMISSAL, _merge_dismissal, lambda _: 1)
ITEMS = Target(
    tables.items,
    Kind.ITEM,
    _merge_item,
    lambda values: {
        "title": values[0],
        "categories": split_categories(values[1]),
        "available": bool(values[2]),
    },
)
