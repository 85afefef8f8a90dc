"""The log from which every process learns of the others' writes."""

import secrets
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from app.data.changes import Change
from app.settings import Settings
from app.store.registry import read_models, read_trained_size
from app.store.state import State, read_state
from app.store.tables import changes, state

# Time for every running process to read an entry, so that pruning forces no reload.
GRACE_SECONDS = 60
CHANGE_LIMIT = 100_000  # by default, and more on a large site:
REPLAYED_SHARE = 0.25  # of its rows, about where reading the tables becomes the cheaper way,
REPLAY_LIMIT = 2_000_000  # as far as memory allows

_ADVANCE = update(state).values(
    {name: bindparam(name) for name in ("revision", "written", "stamp")}
)
_APPEND = insert(changes)
_AFTER = (
    select(*changes.c["revision", "written", "stamp", "follows", "entries"])
    .where(changes.c.revision > bindparam("revision"), changes.c.written > bindparam("written"))
    .order_by(changes.c.revision)
)


class Commit(NamedTuple):
    revision: int
    written: int
    stamp: int
    follows: int | None  # the stamp before, unless this only says how far the database has got
    changes: Sequence[Change]

    @classmethod
    def reaching(cls, now: State) -> Commit:
        return cls(now.revision, now.written, now.stamp, None, [])


def record(connection: Connection, locked: State, made: Sequence[Change]) -> Commit:
    """Log a transaction's changes under the next revision. `locked` was read with the lock."""
    reached = _advance(connection, locked, len(made))
    entry = {"follows": locked.stamp, "created_at": time.time(), "entries": to_json(made).decode()}
    connection.execute(_APPEND, reached | entry)
    return Commit(**reached, follows=locked.stamp, changes=made)


def record_unlogged(connection: Connection, locked: State, count: int) -> int:
    """Leave a hole in the log for a bulk write, so that services reload from the tables."""
    return _advance(connection, locked, count)["revision"]


def _advance(connection: Connection, locked: State, count: int) -> dict[str, int]:
    reached = {
        "revision": locked.revision + 1,
        "written": locked.written + count,
        "stamp": secrets.randbits(63),
    }
    connection.execute(_ADVANCE, reached)
    return reached


def read_commits(connection: Connection, after: int, now: State, limit: int) -> list[Commit]:
    """What the log holds past a revision, leaving out all but about the last `limit` changes."""
    if now.revision <= after:
        return []
    found = connection.execute(_AFTER, {"revision": after, "written": now.written - limit})
    return [Commit._make((*head, from_json(entries))) for *head, entries in found]


def holds_all(connection: Connection, after: int, now: State) -> bool:
    held = select(func.count()).where(changes.c.revision > after)
    return connection.scalar(held) == now.revision - after


def stream_changes(connection: Connection, after: int) -> Iterator[list[Change]]:
    """In order, and in runs that are small enough to hold and large enough to apply quickly."""
    entries = select(changes.c.entries).where(changes.c.revision > after)
    query = entries.order_by(changes.c.revision).execution_options(yield_per=100)
    run: list[Change] = []
    for text in connection.scalars(query):
        run += from_json(text)
        if len(run) >= 1000:
            yield run
            run = []
    yield run


def was_lost(connection: Connection, then: State) -> bool:
    """Whether a failover or a restore is known to have undone writes that `then` included."""
    now = read_state(connection)
    if now.revision <= then.revision:
        return now.stamp != then.stamp
    follows = connection.scalar(select(changes.c.follows).filter_by(revision=then.revision + 1))
    return follows not in (None, then.stamp)


def change_limit(connection: Connection, settings: Settings) -> int:
    """How many changes are replayed or held before the tables are read instead.

    It grows with the site, so that a steady stream costs each change the same, however large.
    """
    if settings.change_limit:
        return settings.change_limit
    rows = read_state(connection).written
    if models := read_models(connection):
        rows += read_trained_size(connection, models[0].version) - models[0].written
    return max(CHANGE_LIMIT, min(int(REPLAYED_SHARE * rows), REPLAY_LIMIT))


def prune_log(connection: Connection, now: State, trained_revision: int, limit: int) -> None:
    """Drop what the active model already holds, and what is too long ago to replay."""
    trained = (changes.c.revision <= trained_revision) & (
        changes.c.created_at < time.time() - GRACE_SECONDS
    )
    connection.execute(delete(changes).where(trained | (changes.c.written <= now.written - limit)))
