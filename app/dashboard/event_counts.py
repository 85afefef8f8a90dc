"""Events by type. Memory sums up the events of a pair, so these counts come from the table."""

import threading
from time import monotonic
from typing import Annotated, NamedTuple, TypedDict
from weakref import WeakKeyDictionary

from pydantic import Field

from app.store.database import Database
from app.store.insight import count_events

COUNT_LIMIT = 2_000_000
EVENTS_PER_SECOND = 20_000  # a count stands for as long as this rate takes to pay for it


class TypeCount(TypedDict):
    type: str
    count: int


class EventCounts(TypedDict):
    types: Annotated[list[TypeCount], Field(description="The most common first.")]
    events: int
    complete: Annotated[bool, Field(description=f"False if it stopped at {COUNT_LIMIT:,} events.")]


class _Kept(NamedTuple):
    ids: dict[str, str]
    revision: int
    expires_at: float
    counts: EventCounts


# The latest count of the site, of a user and of an item.
_KEPT = WeakKeyDictionary[Database, dict[tuple[str, ...], _Kept]]()
_COUNTING = threading.Lock()


def event_counts(database: Database, ids: dict[str, str], revision: int) -> EventCounts:
    with _COUNTING:
        latest = _KEPT.setdefault(database, {})
        kept = latest.get(tuple(ids))
        if (
            kept
            and kept.ids == ids
            and (kept.revision == revision or monotonic() < kept.expires_at)
        ):
            return kept.counts
        with database.reading() as connection:
            found = count_events(connection, ids, COUNT_LIMIT)
        total = sum(found.values())
        counts: EventCounts = {
            "types": [{"type": name, "count": count} for name, count in found.items()],
            "events": total,
            "complete": total < COUNT_LIMIT,
        }
        latest[tuple(ids)] = _Kept(ids, revision, monotonic() + total // EVENTS_PER_SECOND, counts)
        return counts
