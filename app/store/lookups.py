"""Reading back what one user or item has stored."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Table, literal, select

from app.data.live import History
from app.store.tables import items, ratings
from app.store.upserts import DISMISSALS, RATINGS, TRUST


def read_page(
    connection: Connection, table: Table, user_id: str, after: str | None, count: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    """The user's rows in order of their second id, without the first."""
    owner, other, *rest = table.columns
    query = select(other, *rest).where(owner == user_id).order_by(other).limit(count)
    return connection.execute(query if after is None else query.where(other > after)).all()


def read_history(connection: Connection, user_id: str) -> History:
    return [
        target.change(tuple(row[:2]), tuple(row[2:]))
        for target in (RATINGS, TRUST, DISMISSALS)
        for row in connection.execute(select(target.table).where(target.table.c[0] == user_id))
    ]


def has_ratings(connection: Connection) -> bool:
    return connection.execute(select(ratings.c.rating).limit(1)).first() is not None


def read_item(connection: Connection, item_id: str) -> tuple[str | None, str, bool] | None:
    """Title, categories and availability. An item exists once it is described or rated."""
    row = connection.execute(select(items).where(items.c.item_id == item_id)).first()
    if row:
        return row.title, row.categories, row.available
    rated = connection.scalar(select(literal(1)).where(ratings.c.item_id == item_id).limit(1))
    return (None, "", True) if rated else None
