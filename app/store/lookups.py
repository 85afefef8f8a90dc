"""Reading back what one user or item has stored."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Row, func, select, tuple_

from app.data.changes import Change
from app.data.graph import DAY
from app.data.live import History
from app.records import EVENTS, ITEMS, RATINGS, USER_RECORDS, Record
from app.records.items import undescribed
from app.records.spec import Key
from app.store import keyed
from app.store.tables import events, items, merges, ratings, table_of

type Rows = Sequence[Row[*tuple[Any, ...]]]


def read_page(
    connection: Connection, record: Record, user_id: str, after: Key | None, count: int
) -> Rows:
    """The user's rows in order of their keys. `after` is a key without the user."""
    table = table_of(record)
    owner, *rest = table.primary_key
    query = select(table).where(owner == user_id).order_by(*rest).limit(count)
    return connection.execute(query if after is None else query.where(tuple_(*rest) > after)).all()


def read_naming(connection: Connection, user_id: str) -> Iterator[tuple[Record, str, Rows]]:
    """Every row that names the user, by kind of record and the column in which it does."""
    for record in USER_RECORDS:
        table = table_of(record)
        for name in record.naming("user"):
            query = select(table).where(table.c[name] == user_id).order_by(*table.primary_key)
            if rows := connection.execute(query).all():
                yield record, name, rows


def read_former_ids(connection: Connection, user_id: str) -> Sequence[str]:
    query = select(merges.c.from_user_id).filter_by(user_id=user_id)
    return connection.scalars(query.order_by(merges.c.from_user_id)).all()


def read_history(connection: Connection, user_id: str) -> History:
    history: list[Change] = []
    for record in USER_RECORDS:
        rows = keyed.fetch_starting(connection, table_of(record), [(user_id,)])
        history += as_changes(record, rows)
    return history


def as_changes(record: Record, rows: Rows) -> list[Change]:
    """Entries that put these rows into memory, which keeps one event for each pair and day."""
    if record is EVENTS:
        in_order = sorted(rows, key=itemgetter(-1))
        rows = list({(*row[:-1], row[-1] // DAY): row for row in in_order}.values())
    width = len(record.key)
    return [record.change(row[:width], row[width:]) for row in rows]


def has_feedback(connection: Connection) -> bool:
    """Whether there is a rating or an event to learn from."""
    return any(connection.scalar(select(table.c.user_id).limit(1)) for table in (ratings, events))


def read_item(connection: Connection, item_id: str) -> dict[str, Any] | None:
    """As the change log has it, but with `created_at` filled in.

    An item exists once it is described, rated or met in an event, and by default dates from then.
    """
    row = connection.execute(select(items).filter_by(item_id=item_id)).first()
    if row and row.created_at is not None:
        described: dict[str, Any] = ITEMS.logged(row[1:])
        return described
    seen = [row.described_at] if row else []
    for table in map(table_of, (RATINGS, EVENTS)):
        first = connection.scalar(select(func.min(table.c.timestamp)).filter_by(item_id=item_id))
        seen += [] if first is None else [first]
    if not seen:
        return None
    return {**ITEMS.logged(row[1:] if row else undescribed(min(seen))), "created_at": min(seen)}
