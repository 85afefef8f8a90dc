"""Reading a whole table in key order, a little at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import func, select

from app.store.database import Database
from app.store.tables import items, metadata

CHUNK_ROWS = 10_000


@contextmanager
def stream_table(database: Database, name: str) -> Iterator[tuple[int, Iterator[list[Any]]]]:
    """The number of rows, and chunks of their columns, as of one moment."""
    table = metadata.tables[name]
    with database.reading() as connection:
        total = connection.execute(select(func.count()).select_from(table)).scalar_one()
        query = select(table).order_by(*table.primary_key)
        with connection.execute(query, execution_options={"yield_per": CHUNK_ROWS}) as result:
            yield total, (list(zip(*rows, strict=True)) for rows in result.partitions(CHUNK_ROWS))


def stored_attributes(database: Database) -> dict[str, str]:
    query = select(items.c.item_id, items.c.attributes).where(items.c.attributes != "{}")
    with database.reading() as connection:
        return dict(connection.execute(query).all())
