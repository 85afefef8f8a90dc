"""Reading the whole community at one moment."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, select

from app.data.snapshot import Chunks, Snapshot, build_snapshot
from app.records import ITEMS
from app.store.database import Database
from app.store.state import read_state
from app.store.tables import blocks, dismissals, events, items, ratings, trust

# Small enough that a service which reloads in a thread goes on answering.
CHUNK_ROWS = 2000


def read_snapshot(database: Database) -> Snapshot:
    with database.reading() as connection:
        return read_tables(connection)


def read_tables(
    connection: Connection,
    known_users: Sequence[str] = (),
    known_items: Sequence[str] = (),
    known_categories: Sequence[str] = (),
    known_event_types: Sequence[str] = (),
) -> Snapshot:
    """The known ids keep their rows, so that a model trained on them still applies."""
    now = read_state(connection)
    described = [(row[0], ITEMS.logged(row[1:])) for row in connection.execute(select(items))]
    return build_snapshot(
        now.scale,
        _chunks(connection, select(ratings)),
        _chunks(connection, select(trust)),
        _chunks(connection, select(dismissals)),
        described,
        events=_chunks(connection, select(events)),
        blocks=_chunks(connection, select(blocks)),
        known_users=known_users,
        known_items=known_items,
        known_categories=known_categories,
        known_event_types=known_event_types,
        revision=now.revision,
        written=now.written,
    )


def _chunks(connection: Connection, query: Select[*tuple[Any, ...]]) -> Chunks:
    result = connection.execute(query, execution_options={"yield_per": CHUNK_ROWS})
    for rows in result.partitions(CHUNK_ROWS):
        yield list(zip(*rows, strict=True))
