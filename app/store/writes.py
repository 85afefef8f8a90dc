"""Committing users' writes, many to a transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from sqlalchemy import Connection

from app.arrays import Scale
from app.data.changes import Change
from app.errors import InvalidInputError
from app.records import EVENTS, RATINGS, Record
from app.records.spec import Key, Row, Values
from app.rules import RETRY_SECONDS, now_microseconds, refuse_off_scale
from app.store import changelog, deletions, keyed, tombstones
from app.store.changelog import Commit
from app.store.database import Database, limit_lock_holding
from app.store.event_types import admit_types, read_types
from app.store.lookups import read_naming
from app.store.state import State, read_state
from app.store.tables import table_of

# Only an import can hold a row while we hold the state. Giving way before Postgres looks for
# deadlocks means that the import is never the one to be rolled back.
_GIVE_WAY = "SET LOCAL lock_timeout = '100ms'"


@dataclass(frozen=True)
class Upsert:
    record: Record
    rows: Sequence[Row]


@dataclass(frozen=True)
class Delete:
    record: Record
    key: Key  # the ids at least


@dataclass(frozen=True)
class DeleteUser:
    user_id: str


@dataclass(frozen=True)
class DeleteItem:
    item_id: str


@dataclass(frozen=True)
class MergeUsers:
    user_id: str
    from_user_id: str


type Write = Upsert | Delete | DeleteUser | DeleteItem | MergeUsers


class Tally(NamedTuple):
    accepted: int
    ignored: int


type Outcome = Tally | InvalidInputError


@contextmanager
def holding_state(database: Database) -> Iterator[tuple[Connection, State]]:
    """A transaction in which to change records. No other can commit until it ends."""
    with database.writing() as connection:
        limit_lock_holding(connection)
        locked = read_state(connection, lock=True)
        if database.is_postgres:
            connection.exec_driver_sql(_GIVE_WAY)
        yield connection, locked


def commit_writes(
    database: Database, writes: Sequence[Write], retry_seconds: float = RETRY_SECONDS
) -> tuple[list[Outcome], Commit]:
    """Apply the writes in order. One that is refused stores nothing and spares the others."""
    outcomes: list[Outcome] = []
    made: list[Change] = []
    with holding_state(database) as (connection, locked):
        for record, run in groupby(writes, lambda w: w.record if isinstance(w, Upsert) else None):
            if record is None:
                outcomes += [
                    _apply(connection, write, locked, retry_seconds, made) for write in run
                ]
            else:
                batches = [write.rows for write in run if isinstance(write, Upsert)]
                outcomes += _upsert(connection, record, batches, locked.scale, made)
        if not made:
            return outcomes, Commit.reaching(locked)
        return outcomes, changelog.record(connection, locked, made)


def _upsert(
    connection: Connection,
    record: Record,
    batches: Sequence[Sequence[Row]],
    scale: Scale,
    made: list[Change],
) -> list[Outcome]:
    refusals = _refusals(connection, record, batches, scale)
    taken = [() if refusal else rows for rows, refusal in zip(batches, refusals, strict=True)]
    now = now_microseconds()
    if tombstones.any_standing(connection, now):
        taken = tombstones.drop_retries(connection, record, taken, now)
    accepted = iter(_merge(connection, record, [row for rows in taken for row in rows], now, made))
    counts = [sum(islice(accepted, len(rows))) for rows in taken]
    return [
        refusal or Tally(count, len(rows) - count)
        for rows, refusal, count in zip(batches, refusals, counts, strict=True)
    ]


def _refusals(
    connection: Connection, record: Record, batches: Sequence[Sequence[Row]], scale: Scale
) -> list[InvalidInputError | None]:
    """By the rules that depend on what is stored."""
    if record is RATINGS:
        return [refuse_off_scale(rows, scale) for rows in batches]
    refusals: list[InvalidInputError | None] = [None] * len(batches)
    if record is EVENTS:
        known = read_types(connection)
        for at, rows in enumerate(batches):
            try:
                admit_types(connection, (row["type"] for row in rows), known)
            except InvalidInputError as refusal:
                refusals[at] = refusal
    return refusals


def _merge(
    connection: Connection, record: Record, rows: Sequence[Row], now: int, made: list[Change]
) -> list[bool]:
    """Stores the rows by the record's merge rule. Returns which of them were not outdated."""
    table, keys = table_of(record), record.keys_of(rows, now)
    if not record.values:  # nothing to merge, so nothing to read first
        made += (record.change(key, ()) for key in keyed.insert_missing(connection, table, keys))
        return [True] * len(rows)
    stored = keyed.fetch(connection, table, set(keys))
    changed: dict[Key, Values] = {}
    accepted = []
    for row, key in zip(rows, keys, strict=True):
        before = stored.get(key)
        after = record.merge(row, before, now)
        accepted.append(after is not None)
        if after is not None and after != before:
            stored[key] = changed[key] = after
    keyed.upsert(connection, table, [key + values for key, values in changed.items()])
    made += (record.change(key, values) for key, values in changed.items())
    return accepted


def _apply(
    connection: Connection, write: Write, locked: State, retry_seconds: float, made: list[Change]
) -> Tally:
    revision, now = locked.revision + 1, now_microseconds()
    window = tombstones.Window(now, now + int(retry_seconds * 1e6))
    match write:
        case Delete(record, key):
            made += deletions.delete_rows(connection, record, key, window)
        case DeleteUser(user_id):
            made += deletions.erase_user(connection, user_id, revision, window)
        case DeleteItem(item_id):
            made += deletions.delete_item(connection, item_id, window)
        case MergeUsers():
            return _merge_users(connection, write, revision, now, made)
    return Tally(1, 0)


def _merge_users(
    connection: Connection, write: MergeUsers, revision: int, now: int, made: list[Change]
) -> Tally:
    """As if the site had sent each of the one user's records again under the other's id."""
    found = list(read_naming(connection, write.from_user_id))
    if not found:
        return Tally(0, 0)
    made += deletions.retire_user(connection, write.from_user_id, write.user_id, revision)
    moved = total = 0
    for record, column, rows in found:
        renamed = [record.shown(row) | {column: write.user_id} for row in rows]
        others = [name for name in record.naming("user") if name != column]
        kept = [row for row in renamed if all(row[name] != write.user_id for name in others)]
        moved += sum(_merge(connection, record, kept, now, made))
        total += len(rows)
    return Tally(moved, total - moved)
