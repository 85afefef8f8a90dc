"""Digests of the keys in use, by which a replica learns that it would disagree with the others."""

from sqlalchemy import delete, select

from app.store import keyed
from app.store.database import Database
from app.store.lease import lock_training
from app.store.tables import key_digests


def agree_on_keys(database: Database, role: str, digests: set[str], *, overrule: bool) -> bool:
    """Whether any of these keys is in use, or none was. If so, or to overrule, record them."""
    recorded = select(key_digests.c.digest).where(key_digests.c.role == role)
    with database.reading() as connection:
        if set(connection.scalars(recorded)) == digests:
            return True
    with database.writing() as connection:
        lock_training(connection)  # so that of two first starts, one sees the other
        known = set(connection.scalars(recorded))
        agrees = not known or bool(known & digests)
        if agrees or overrule:
            connection.execute(delete(key_digests).where(key_digests.c.role == role))
            keyed.upsert(connection, key_digests, [(role, digest) for digest in digests])
        return agrees
