"""Writing records straight to a database, as a valid request would."""

from pydantic import TypeAdapter
from sqlalchemy import select

from app.store.tables import table_of
from app.store.writes import Upsert, commit_writes


def upsert(record, *rows):
    return Upsert(record, TypeAdapter(list[record.row]).validate_python(rows))


def write(database, record, *rows):
    """Returns the tally, or the refusal."""
    return commit_writes(database, [upsert(record, *rows)])[0][0]


def stored(database, record):
    with database.reading() as connection:
        return sorted(map(tuple, connection.execute(select(table_of(record)))))


def rating(user_id, item_id, value, timestamp=None):
    return {"user_id": user_id, "item_id": item_id, "rating": value, "timestamp": timestamp}


def event(user_id, item_id, type_="view", timestamp=None):
    return {"user_id": user_id, "item_id": item_id, "type": type_, "timestamp": timestamp}


def edge(truster_id, trustee_id):
    return {"truster_id": truster_id, "trustee_id": trustee_id}
