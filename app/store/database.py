"""Connections and transactions, alike on Postgres and SQLite."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import URL, ColumnElement, Connection, Double, create_engine, event, exc, select
from sqlalchemy import literal_column as sql_value
from sqlalchemy.engine import ExceptionContext

from app.errors import InvalidInputError, TastemakerError, UnavailableError

SQLITE_WAIT_SECONDS = 30
OLDEST_SQLITE = (3, 35)  # the first with RETURNING

_POSTGRES_ENGINE = {
    "isolation_level": "READ COMMITTED",  # what the row locks need, whatever the server's default
    "connect_args": {"prepare_threshold": None},  # a pooler may change our session at any commit
}
_LOCK_NOT_AVAILABLE = "55P03"
_READ_ONLY = "25006"
_NOT_PERMITTED = "42501"
_NOT_ENCODABLE = "22P05"


class BusyError(UnavailableError):
    """Another transaction, most likely an import, holds what this one needs."""


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_postgres = url.get_backend_name() == "postgresql"
        options = _POSTGRES_ENGINE if self.is_postgres else {}
        self.engine = create_engine(
            url, hide_parameters=True, pool_timeout=10, max_overflow=15, **options
        )
        if self.is_postgres:
            event.listen(self.engine, "handle_error", _leave_read_only_server)
        else:
            _require_recent_sqlite()
            event.listen(self.engine, "connect", _prepare_sqlite)

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction in which every query sees the same moment."""
        postgres = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        return self._transaction(postgres if self.is_postgres else "BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that commits at the end. On SQLite it is the only writer throughout."""
        return self._transaction(None if self.is_postgres else "BEGIN IMMEDIATE")

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection whose outages surface as `UnavailableError`."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.TimeoutError as error:
            raise UnavailableError("Every database connection is in use.") from error
        except exc.DBAPIError as error:
            if explained := _explain(error):
                raise explained from error
            raise

    @contextmanager
    def _transaction(self, opening: str | None) -> Iterator[Connection]:
        with self.connect() as connection, connection.begin():
            if opening:
                connection.exec_driver_sql(opening)
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def on_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def limit_lock_holding(connection: Connection) -> None:
    """If this process freezes or is cut off, Postgres frees what the others are waiting for."""
    if on_postgres(connection):
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10s'")


def clock(connection: Connection) -> ColumnElement[float]:
    """Epoch seconds by the database's clock, the only one that all hosts share."""
    if on_postgres(connection):
        return sql_value("date_part('epoch', clock_timestamp())", Double)
    return sql_value("((julianday('now') - 2440587.5) * 86400)", Double)


def read_clock(connection: Connection) -> float:
    return connection.execute(select(clock(connection))).scalar_one()


def _explain(error: exc.DBAPIError) -> TastemakerError | None:
    """None for what can only be a mistake in the program."""
    cause = str(error.orig).partition("\n")[0]
    sqlstate = getattr(error.orig, "sqlstate", None)
    if sqlstate == _LOCK_NOT_AVAILABLE or cause == "database is locked":
        return BusyError("The database is busy with a long write.")
    if sqlstate == _NOT_PERMITTED:
        return UnavailableError(
            f"The database refused: {cause}. The role needs CREATE on its schema to make or "
            "migrate the tables, the right to read and write them, and TEMP to import."
        )
    if sqlstate == _NOT_ENCODABLE:
        return InvalidInputError(f"The database cannot store this text: {cause}.")
    # SQLite raises the bare base class for a file that is damaged or not a database.
    broken = type(error) in (exc.OperationalError, exc.DatabaseError)
    while_connecting = error.statement is None and isinstance(error, exc.ProgrammingError)
    if broken or while_connecting or error.connection_invalidated:
        return UnavailableError(f"The database is unavailable: {cause}")
    return None


def _leave_read_only_server(context: ExceptionContext) -> None:
    """After a failover, only new connections reach the new primary."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise InvalidInputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Tastemaker needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Upgrade it, or use Postgres."
        )


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # transactions are opened by hand, reads too
    connection.executescript(
        f"""
        PRAGMA busy_timeout = {SQLITE_WAIT_SECONDS * 1000};
        PRAGMA synchronous = FULL;
        PRAGMA secure_delete = ON;
        PRAGMA cache_size = -32000;
        PRAGMA journal_size_limit = 16000000;
        """
    )
