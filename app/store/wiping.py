"""Clearing SQLite's files of what erasure has deleted.

The write-ahead log keeps old pages until they happen to be overwritten. And `secure_delete` misses
the copies that a row leaves behind when it moves to another page, which only VACUUM removes.
"""

from pathlib import Path

from sqlalchemy import Connection

from app.store.database import SQLITE_WAIT_SECONDS, Database
from app.store.state import read_state

VACUUM_LIMIT_BYTES = 100_000_000  # writes wait for a VACUUM, so a larger file is left to its owner
LOCK_MILLISECONDS = 50  # writes also wait while a checkpoint waits for readers


class Wiper:
    """Starts from nothing, since the last trainer may have stopped before it was done."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._vacuumed = self._wiped = 0  # the erasure that each step has reached

    def wipe(self) -> None:
        """Gives way to a slow reader at once, so call it again and again."""
        with self._database.reading() as connection:
            erased = read_state(connection).scrubbed
        if erased == self._wiped:
            return
        with self._database.connect() as connection:
            # Beside a slow reader, each VACUUM would add a copy of the database to the log.
            if erased != self._vacuumed and _empty_log(connection):
                if Path(str(self._database.url.database)).stat().st_size <= VACUUM_LIMIT_BYTES:
                    connection.exec_driver_sql("VACUUM")
                self._vacuumed = erased
            if erased == self._vacuumed and _empty_log(connection):
                self._wiped = erased


def _empty_log(connection: Connection) -> bool:
    """A checkpoint that is kept from finishing says so in its result, and raises nothing."""
    connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")  # the bulk, with no lock
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_MILLISECONDS}")
    try:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar_one()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {SQLITE_WAIT_SECONDS * 1000}")
