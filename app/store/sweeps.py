"""Deleting events throughout the table, in steps so short that other writes go on between them."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, bindparam, delete, select, true, tuple_, update

from app.records import EVENTS
from app.records.spec import Key
from app.store import changelog, keyed
from app.store.changelog import Commit
from app.store.database import Database
from app.store.lookups import as_changes
from app.store.tables import event_types, events
from app.store.writes import holding_state

SCANNED_PER_STEP = 200_000
DELETED_PER_STEP = 1000  # rows found; all of their pairs' matching rows go

_PAIR = (events.c.user_id, events.c.item_id)


def expire_events(database: Database, before: int) -> Iterator[Commit | None]:
    """Each step gives its commit, or None if it found nothing to delete."""
    return _sweep(database, events.c.timestamp < before)


def retire_type(database: Database, name: str) -> Iterator[Commit | None]:
    """Deletes a type's events and frees its place, unless more of them are written meanwhile."""
    with holding_state(database) as (connection, _):
        marking = update(event_types).filter_by(type=name).values(retiring=True)
        if not connection.execute(marking).rowcount:
            return
    yield from _sweep(database, events.c.type == name)
    with holding_state(database) as (connection, _):
        connection.execute(delete(event_types).filter_by(type=name, retiring=True))


def _sweep(database: Database, doomed: ColumnElement[bool]) -> Iterator[Commit | None]:
    """Walks the primary key, since an index by time or type would slow every write."""
    after: Key | None = ("", "")
    while after is not None:
        ahead = select(*_PAIR).where(tuple_(*_PAIR) > after).order_by(*_PAIR)
        with database.reading() as connection:
            last = connection.execute(ahead.offset(SCANNED_PER_STEP).limit(1)).first()
            near = true() if last is None else tuple_(*_PAIR) <= tuple(last)
            found = connection.execute(ahead.where(near, doomed).limit(DELETED_PER_STEP)).all()
        pairs = list(dict.fromkeys(map(tuple, found)))
        after = pairs[-1] if len(found) == DELETED_PER_STEP else last and tuple(last)
        yield _delete(database, pairs, doomed) if pairs else None


def _delete(database: Database, pairs: Sequence[Key], doomed: ColumnElement[bool]) -> Commit:
    statement = delete(events).filter_by(user_id=bindparam("user"), item_id=bindparam("item"))
    with holding_state(database) as (connection, locked):
        connection.execute(statement.where(doomed), [{"user": u, "item": i} for u, i in pairs])
        made = [EVENTS.change(pair, None) for pair in pairs]
        made += as_changes(EVENTS, keyed.fetch_starting(connection, events, pairs))
        return changelog.record(connection, locked, made)
