"""The log from which every process learns of the others' writes."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.data.changes import Change
from app.store.state import State
from app.store.tables import changes, state

# Time for every running process to read an entry, so that pruning forces no reload.
GRACE_SECONDS = 60

_ADVANCE = update(state).values(revision=bindparam("revision"), written=bindparam("written"))
_APPEND = insert(changes)
_AFTER = (
    select(changes.c.revision, changes.c.written, changes.c.entries)
    .where(changes.c.revision > bindparam("revision"), changes.c.written > bindparam("written"))
    .order_by(changes.c.revision)
)


class Commit(NamedTuple):
    revision: int
    written: int
    changes: Sequence[Change]


def record(connection: Connection, locked: State, made: Sequence[Change]) -> Commit:
    """Log a transaction's changes under the next revision. `locked` was read with the lock."""
    commit = Commit(
        record_unlogged(connection, locked, len(made)), locked.written + len(made), made
    )
    entry = {"created_at": time.time(), "entries": to_json(made).decode()}
    connection.execute(_APPEND, {"revision": commit.revision, "written": commit.written, **entry})
    return commit


def record_unlogged(connection: Connection, locked: State, count: int) -> int:
    """Leave a hole in the log for a bulk write, so that services reload from the tables."""
    revision = locked.revision + 1
    connection.execute(_ADVANCE, {"revision": revision, "written": locked.written + count})
    return revision


def read_commits(connection: Connection, after: int, now: State, limit: int) -> list[Commit]:
    """What the log holds past a revision, leaving out all but about the last `limit` changes."""
    if now.revision <= after:
        return []
    found = connection.execute(_AFTER, {"revision": after, "written": now.written - limit})
    return [Commit(revision, written, from_json(entries)) for revision, written, entries in found]


def prune_log(connection: Connection, now: State, trained_revision: int, limit: int) -> None:
    """Drop what the active model already holds, and what is too long ago to replay."""
    trained = (changes.c.revision <= trained_revision) & (
        changes.c.created_at < time.time() - GRACE_SECONDS
    )
    connection.execute(delete(changes).where(trained | (changes.c.written <= now.written - limit)))
