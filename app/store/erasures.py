"""Deleted users whose traces are still to be removed."""

from collections.abc import Iterable, Mapping

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, bindparam, delete, func, select, update

from app.data.changes import Change, users_named
from app.store.database import clock
from app.store.tables import changes, erasures, state


def read_due(connection: Connection, wait_seconds: float) -> dict[str, int]:
    """Each user, with the revision that deleted them. All fall due when the first does."""
    waited = connection.scalar(select(clock(connection) - func.min(erasures.c.created_at)))
    if waited is None or waited < wait_seconds:
        return {}
    return {row.user_id: row.revision for row in connection.execute(select(erasures))}


def find_in_log(connection: Connection, due: Mapping[str, int]) -> list[int]:
    """The revisions to scrub. The log may be long, so this is for a transaction with no lock."""
    entries = select(changes.c.revision, changes.c.entries).where(
        changes.c.revision <= max(due.values())
    )
    return [
        revision
        for revision, text in connection.execute(entries.execution_options(yield_per=100))
        if any(_is_due(change, revision, due) for change in from_json(text))
    ]


def scrub_log(connection: Connection, due: Mapping[str, int], revisions: Iterable[int]) -> None:
    """Takes the users out of these entries, and then out of the to-do list."""
    for revision in revisions:
        this = changes.c.revision == revision
        made = from_json(connection.scalar(select(changes.c.entries).where(this)) or "[]")
        kept = [change for change in made if not _is_due(change, revision, due)]
        connection.execute(update(changes).where(this).values(entries=to_json(kept).decode()))
    connection.execute(update(state).values(scrubbed=max(due.values())))
    done = delete(erasures).where(
        erasures.c.user_id == bindparam("id"), erasures.c.revision == bindparam("at")
    )
    connection.execute(done, [{"id": user_id, "at": at} for user_id, at in due.items()])


def _is_due(change: Change, revision: int, due: Mapping[str, int]) -> bool:
    """What a user wrote after their deletion stays."""
    return any(revision <= due.get(user_id, 0) for user_id in users_named(change))
