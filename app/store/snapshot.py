"""Reading the whole community at one moment."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from app.data.snapshot import Snapshot, build_snapshot
from app.records import ITEMS
from app.store.columns import read_columns
from app.store.database import Database
from app.store.state import read_state
from app.store.tables import blocks, dismissals, events, items, ratings, trust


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
        read_columns(connection, ratings),
        read_columns(connection, trust),
        read_columns(connection, dismissals),
        described,
        events=read_columns(connection, events),
        blocks=read_columns(connection, blocks),
        known_users=known_users,
        known_items=known_items,
        known_categories=known_categories,
        known_event_types=known_event_types,
        revision=now.revision,
        written=now.written,
    )
