"""One user's or one item's ratings, in the orders that a person browses them in."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Row, select

from app.store.tables import ratings

Order = Literal["newest", "highest", "lowest"]
_ORDERS = {
    "newest": ratings.c.timestamp.desc(),
    "highest": ratings.c.rating.desc(),
    "lowest": ratings.c.rating.asc(),
}


def read_ratings(
    connection: Connection, ids: dict[str, str], order: Order, offset: int, count: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    """`ids` holds a user_id, an item_id or both, so that an index bounds what is sorted."""
    query = select(ratings).filter_by(**ids).order_by(_ORDERS[order], *ratings.primary_key)
    return connection.execute(query.offset(offset).limit(count)).all()
