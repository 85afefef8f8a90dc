"""Deleted users whose traces are still to be removed."""

from collections.abc import Mapping

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, bindparam, delete, func, select, update

from app.data.changes import users_named
from app.store.database import clock
from app.store.tables import changes, erasures, state


def read_due(connection: Connection, wait_seconds: float) -> dict[str, int]:
    """Each user, with the revision that deleted them. All fall due when the first does."""
    waited = connection.scalar(select(clock(connection) - func.min(erasures.c.created_at)))
    if waited is None or waited < wait_seconds:
        return {}
    return {row.user_id: row.revision for row in connection.execute(select(erasures))}


def scrub_log(connection: Connection, due: Mapping[str, int]) -> None:
    """Takes the users out of all entries up to their deletion, and then out of the to-do list."""
    last = max(due.values())
    entries = select(changes.c.revision, changes.c.entries).where(changes.c.revision <= last)
    for revision, text in connection.execute(entries).all():
        made = from_json(text)
        kept = [one for one in made if all(due.get(id_, 0) < revision for id_ in users_named(one))]
        if len(kept) < len(made):
            entry = update(changes).where(changes.c.revision == revision)
            connection.execute(entry.values(entries=to_json(kept).decode()))
    connection.execute(update(state).values(scrubbed=last))
    done = delete(erasures).where(
        erasures.c.user_id == bindparam("id"), erasures.c.revision == bindparam("at")
    )
    connection.execute(done, [{"id": user_id, "at": at} for user_id, at in due.items()])
