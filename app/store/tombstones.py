"""What was deleted lately, so that a delayed retry cannot bring it back.

A tombstone holds a digest and no id, since an erased user's id must leave the disk.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, literal, select

from app.records import RATINGS, Record
from app.records.spec import Key, Row
from app.rules import to_microseconds
from app.store import keyed
from app.store.tables import tombstones

# ("user", id), ("item", id), or a record's name and the start of its key
type Subject = tuple[str, ...]

_ANY = select(literal(1)).where(tombstones.c.expires_at > bindparam("now")).limit(1)


class Window(NamedTuple):
    """From a deletion until retries are no longer expected, in microseconds."""

    start: int
    end: int


def bury(connection: Connection, subject: Subject, window: Window, newest: int = 0) -> None:
    """`newest` is the latest time among the deleted rows, which a fast clock puts in the future."""
    key = (_digest(subject),)
    earlier, _ = keyed.fetch(connection, tombstones, [key]).get(key, (0, 0))
    keyed.upsert(connection, tombstones, [(*key, max(window.start, newest, earlier), window.end)])


def any_standing(connection: Connection, now: int) -> bool:
    return connection.scalar(_ANY, {"now": now}) is not None


def prune_tombstones(connection: Connection, now: int) -> None:
    connection.execute(delete(tombstones).where(tombstones.c.expires_at <= now))


def drop_retries(
    connection: Connection, record: Record, batches: Sequence[Sequence[Row]], now: int
) -> list[Sequence[Row]]:
    """Each batch without the rows that are no newer than the deletion of what they name."""
    subjects = [[list(_subjects(record, row)) for row in rows] for rows in batches]
    distinct = {subject for some in subjects for named in some for subject in named}
    by_digest: dict[Key, Subject] = {(_digest(subject),): subject for subject in distinct}
    cutoffs = {
        by_digest[key]: cutoff
        for key, (cutoff, expires_at) in keyed.fetch(connection, tombstones, by_digest).items()
        if expires_at > now
    }
    if not cutoffs:
        return list(batches)

    def is_retry(row: Row, named: list[Subject]) -> bool:
        found = [cutoffs[subject] for subject in named if subject in cutoffs]
        given = row.get("timestamp")
        return bool(found) and (given is None or to_microseconds(given) <= max(found))

    return [
        [row for row, named in zip(rows, some, strict=True) if not is_retry(row, named)]
        for rows, some in zip(batches, subjects, strict=True)
    ]


def same_rating(row: Row) -> Subject:
    """Without a timestamp, only its value tells a rating's retry from a change of mind."""
    return ("undated", row["user_id"], row["item_id"], str(float(row["rating"])))


def _subjects(record: Record, row: Row) -> Iterator[Subject]:
    """The deletions that this row must be newer than."""
    yield from (("user", row[name]) for name in record.naming("user"))
    if row.get("timestamp") is not None:
        yield ("item", row["item_id"])
        key = [row[column.name] for column in record.key if not column.is_time]
        yield from ((record.name, *key[:end]) for end in range(len(record.ids), len(key) + 1))
    elif record is RATINGS:
        yield same_rating(row)


def _digest(subject: Subject) -> int:
    return int.from_bytes(blake2b("\0".join(subject).encode(), digest_size=8).digest(), signed=True)
