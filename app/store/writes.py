"""Committing users' writes, many to a transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete

from app.arrays import Scale
from app.data.changes import Change, Kind
from app.errors import InvalidInputError
from app.rules import now_microseconds, refuse_off_scale
from app.store import keyed
from app.store.changelog import Commit, record
from app.store.database import Database, limit_lock_holding, read_clock
from app.store.keyed import Key, Values
from app.store.state import read_state
from app.store.tables import dismissals, erasures, items, ratings, trust
from app.store.upserts import DISMISSALS, RATINGS, Target

# Only an import can hold a row while we hold the state. Giving way before Postgres looks for
# deadlocks means that the import is never the one to be rolled back.
_GIVE_WAY = "SET LOCAL lock_timeout = '100ms'"


@dataclass(frozen=True)
class Upsert:
    target: Target
    rows: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Delete:
    target: Target
    key: Key


@dataclass(frozen=True)
class DeleteUser:
    user_id: str


@dataclass(frozen=True)
class DeleteItem:
    item_id: str


Write = Upsert | Delete | DeleteUser | DeleteItem


class Tally(NamedTuple):
    accepted: int
    ignored: int


def commit_writes(
    database: Database, writes: Sequence[Write]
) -> tuple[list[Tally | InvalidInputError], Commit]:
    """Apply the writes in order. One that is refused stores nothing and spares the others."""
    outcomes: list[Tally | InvalidInputError] = []
    made: list[Change] = []
    with database.writing() as connection:
        limit_lock_holding(connection)
        locked = read_state(connection, lock=True)
        if database.is_postgres:
            connection.exec_driver_sql(_GIVE_WAY)
        for target, run in groupby(writes, lambda w: w.target if isinstance(w, Upsert) else None):
            if target is not None:
                batches = [write.rows for write in run if isinstance(write, Upsert)]
                outcomes += _upsert(connection, target, batches, locked.scale, made)
                continue
            for write in run:
                made += _delete(connection, write, locked.revision + 1)
                outcomes.append(Tally(1, 0))
        if not made:
            return outcomes, Commit(locked.revision, locked.written, [])
        return outcomes, record(connection, locked, made)


def _upsert(
    connection: Connection,
    target: Target,
    batches: Sequence[Sequence[Mapping[str, Any]]],
    scale: Scale,
    made: list[Change],
) -> list[Tally | InvalidInputError]:
    names = target.table.primary_key.columns.keys()
    keys = [[tuple(map(row.__getitem__, names)) for row in rows] for rows in batches]
    stored = keyed.fetch(connection, target.table, {key for some in keys for key in some})
    changed: dict[Key, Values] = {}
    outcomes: list[Tally | InvalidInputError] = []
    now = now_microseconds()
    for rows, row_keys in zip(batches, keys, strict=True):
        if target is RATINGS and (refusal := refuse_off_scale(rows, scale)):
            outcomes.append(refusal)
            continue
        ignored = 0
        for row, key in zip(rows, row_keys, strict=True):
            before = stored.get(key)
            after = target.merge(row, before, now)
            if after is None:
                ignored += 1
            elif after != before:
                stored[key] = changed[key] = after
        outcomes.append(Tally(len(rows) - ignored, ignored))
    keyed.upsert(connection, target.table, [key + values for key, values in changed.items()])
    made += (target.change(key, values) for key, values in changed.items())
    return outcomes


def _delete(connection: Connection, write: Write, revision: int) -> Iterator[Change]:
    match write:
        case Delete(target, key):
            same = (
                column == part for column, part in zip(target.table.primary_key, key, strict=True)
            )
            if connection.execute(delete(target.table).where(*same)).rowcount:
                yield target.change(key, None)
        case DeleteUser(user_id):
            for column in (
                ratings.c.user_id,
                trust.c.truster_id,
                trust.c.trustee_id,
                dismissals.c.user_id,
            ):
                connection.execute(delete(column.table).where(column == user_id))
            # Also when nothing was stored: old artifacts may hold what was deleted row by row.
            asked_at = read_clock(connection)
            keyed.upsert(connection, erasures, [(user_id, revision, asked_at)])
            yield (Kind.USER_DELETED, user_id, "", None)
        case DeleteItem(item_id):
            for column in (ratings.c.item_id, items.c.item_id):
                connection.execute(delete(column.table).where(column == item_id))
            dismissed = delete(dismissals).where(dismissals.c.item_id == item_id)
            for user_id in connection.scalars(dismissed.returning(dismissals.c.user_id)).all():
                yield DISMISSALS.change((user_id, item_id), None)
            yield (Kind.ITEM_DELETED, item_id, "", None)
