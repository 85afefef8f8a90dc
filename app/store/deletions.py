"""Deleting a record, a user or an item. Each function returns the entries for the change log."""

from sqlalchemy import Connection, delete, func, select

from app.data.changes import Change, Kind
from app.records import DISMISSALS, RATINGS, RECORDS, Record
from app.records.spec import TIMESTAMP, Entity, Key
from app.store import keyed
from app.store.database import read_clock
from app.store.experiments import forget_exposure
from app.store.lookups import as_changes
from app.store.tables import changes, dismissals, erasures, merges, models, table_of
from app.store.tombstones import Window, bury, same_rating


def delete_rows(connection: Connection, record: Record, key: Key, window: Window) -> list[Change]:
    """The rows whose key starts with `key`."""
    table = table_of(record)
    same = [column == part for column, part in zip(table.primary_key, key, strict=False)]
    gone = connection.execute(delete(table).where(*same).returning(table)).all()
    if TIMESTAMP in record.columns:
        newest = max((row.timestamp for row in gone), default=0)
        bury(connection, (record.name, *key), window, newest)
        if record is RATINGS and gone and window.start - newest < window.end - window.start:
            bury(connection, same_rating(gone[0]._asdict()), window)
    if not gone:
        return []
    # The first entry forgets all of the pair's rows, of which only some may have matched.
    left = keyed.fetch_starting(connection, table, [key[: len(record.ids)]])
    return [record.change(key, None), *as_changes(record, left)]


def erase_user(connection: Connection, user_id: str, revision: int, window: Window) -> list[Change]:
    """Also when nothing was stored: old artifacts may hold what was deleted row by row."""
    bury(connection, ("user", user_id), window, _newest(connection, "user", user_id))
    _delete_naming(connection, "user", user_id)
    forget_exposure(connection, user_id)
    due = _take_former_ids(connection, user_id) | {user_id: revision}
    # A former id may have been used and erased since, and that later erasure covers more.
    pending = keyed.fetch(connection, erasures, [(id_,) for id_ in due])
    asked_at = read_clock(connection)
    rows = [(id_, max(at, pending.get((id_,), (0,))[0]), asked_at) for id_, at in due.items()]
    keyed.upsert(connection, erasures, rows)
    return [(Kind.USER_DELETED, user_id, "", None)]


def retire_user(connection: Connection, user_id: str, heir_id: str, revision: int) -> list[Change]:
    """The id's traces are left until its heir is erased, since removing them is costly."""
    _delete_naming(connection, "user", user_id)
    forget_exposure(connection, user_id, heir_id)
    former = _take_former_ids(connection, user_id) | {user_id: revision}
    keyed.upsert(connection, merges, [(heir_id, id_, at) for id_, at in former.items()])
    return [(Kind.USER_DELETED, user_id, "", None)]


def delete_item(connection: Connection, item_id: str, window: Window) -> list[Change]:
    bury(connection, ("item", item_id), window, _newest(connection, "item", item_id))
    # Memory cannot look dismissals up by item, so each gets an entry.
    dismissed = connection.scalars(select(dismissals.c.user_id).filter_by(item_id=item_id)).all()
    _delete_naming(connection, "item", item_id)
    made = [DISMISSALS.change((user_id, item_id), None) for user_id in dismissed]
    return [*made, (Kind.ITEM_DELETED, item_id, "", None)]


def prune_merges(connection: Connection) -> None:
    """Forgets the former ids that no kept model and no entry of the log can still hold."""
    trained = select(func.min(models.c.revision)).scalar_subquery()
    logged = select(changes.c.revision).where(changes.c.revision <= merges.c.revision).exists()
    connection.execute(delete(merges).where(merges.c.revision <= trained, ~logged))


def _delete_naming(connection: Connection, entity: Entity, id_: str) -> None:
    for record in RECORDS.values():
        for name in record.naming(entity):
            connection.execute(delete(table_of(record)).filter_by(**{name: id_}))


def _newest(connection: Connection, entity: Entity, id_: str) -> int:
    return max(
        connection.scalar(select(func.max(table_of(record).c.timestamp)).filter_by(**{name: id_}))
        or 0
        for record in RECORDS.values()
        if TIMESTAMP in record.columns
        for name in record.naming(entity)
    )


def _take_former_ids(connection: Connection, user_id: str) -> dict[str, int]:
    """The ids that were merged into this one, each with the revision that did it."""
    taken = delete(merges).filter_by(user_id=user_id)
    found = connection.execute(taken.returning(merges.c.from_user_id, merges.c.revision))
    return dict(found.all())
