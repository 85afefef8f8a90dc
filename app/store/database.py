"""Connections and transactions, alike on Postgres and SQLite."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    create_engine,
    event,
    exc,
    make_url,
    select,
)
from sqlalchemy import literal_column as sql_value

from app.errors import InvalidInputError, UnavailableError
from app.settings import Settings

SQLITE_WAIT_SECONDS = 30
_POSTGRES_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg", "postgresql+psycopg2")
# So that a server that has vanished is noticed in seconds.
_POSTGRES_TIMEOUTS = {"connect_timeout": "3", "keepalives_idle": "10", "tcp_user_timeout": "15000"}
_LOCK_NOT_AVAILABLE = "55P03"


class BusyError(UnavailableError):
    """Another transaction, most likely an import, holds what this one needs."""


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_postgres = url.get_backend_name() == "postgresql"
        self.engine = create_engine(url, hide_parameters=True, pool_timeout=10, max_overflow=15)
        if not self.is_postgres:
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
            cause = str(error.orig).partition("\n")[0]
            locked = getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE
            if locked or cause == "database is locked":
                raise BusyError("The database is busy with a long write.") from error
            # SQLite raises the bare base class for a file that is damaged or not a database.
            broken = type(error) in (exc.OperationalError, exc.DatabaseError)
            if broken or error.connection_invalidated:
                raise UnavailableError(f"The database is unavailable: {cause}") from error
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


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / "tastemaker.db"))
    advice = (
        "TASTEMAKER_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE"
    )
    try:
        url = make_url(settings.database_url.get_secret_value())
    except exc.ArgumentError, ValueError:
        raise InvalidInputError(advice) from None  # the library's message may hold the password
    if url.drivername in _POSTGRES_SCHEMES:
        if "@" in (url.host or ""):  # the rest of a password, which an error would then print
            raise InvalidInputError(f"{advice}, with an @ in the password written as %40")
        return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_TIMEOUTS, **url.query})
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(Path(url.database).resolve()))
    raise InvalidInputError(advice)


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
