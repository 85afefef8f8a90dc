"""One user's or one item's ratings and events, in the orders that a person browses them in."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from app.store.tables import events, ratings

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


def read_events(
    connection: Connection, wanted: dict[str, str], offset: int, count: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Newest first. `wanted` holds ids as above, and perhaps a type."""
    newest_first = (events.c.timestamp.desc(), *events.primary_key)
    query = select(events).filter_by(**wanted).order_by(*newest_first)
    return connection.execute(query.offset(offset).limit(count)).all()


def count_events(connection: Connection, ids: dict[str, str], limit: int) -> dict[str, int]:
    """By type, the most common first. Past the limit, a site's first users are the sample."""
    rows = select(events.c.type).filter_by(**ids)
    sample = (rows if ids else rows.order_by(events.c.user_id)).limit(limit).subquery().c
    counted = select(sample.type, func.count()).group_by(sample.type)
    return dict(connection.execute(counted.order_by(func.count().desc(), sample.type)).all())
