"""Opening a database: creating, checking and upgrading its schema."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from sqlalchemy import Connection, inspect, text
lazy from alembic import command, config
lazy from filelock import FileLock

from app.errors import ConflictError
from app.logs import log
from app.settings import Settings
from app.store.database import Database, on_postgres
from app.store.state import set_scale
from app.store.tables import SCHEMA_REVISION, metadata
from app.store.urls import database_url

_MIGRATION_LOCK = 7_457_636_873
_JOURNAL_MODE = text("PRAGMA journal_mode")
_SEARCH_PATH = text("SELECT current_schema(), current_setting('search_path')")
_ROLE = text("SELECT current_user")
_IMPLICIT_SCHEMAS = ("$user", "pg_temp")


def open_database(settings: Settings, *, upgrade: bool = False) -> Database:
    """Creates a missing schema, but upgrades an old one only when asked to."""
    database = Database(database_url(settings))
    with database.reading() as connection:
        found = _stored_revision(connection)
        # A restore from a dump loses WAL mode, without which readers would block writers.
        lacks_wal = not database.is_postgres and connection.scalar(_JOURNAL_MODE) != "wal"
    if found is not None and found > SCHEMA_REVISION:
        raise ConflictError(
            f"The database has schema {found}, from a newer Tastemaker than this one "
            f"(schema {SCHEMA_REVISION}). Upgrade Tastemaker."
        )
    if found is None or (upgrade and found != SCHEMA_REVISION):
        _migrate(database)
    elif found != SCHEMA_REVISION:
        raise ConflictError(f"The database has the old schema {found}. Run `tastemaker migrate`.")
    elif lacks_wal:
        _migrate(database)
    set_scale(database, settings.rating_min, settings.rating_max)
    return database


def _own_schema(connection: Connection) -> str | None:
    """The first on the search path. Tables further along it may be another site's."""
    if not on_postgres(connection):
        return None
    schema, path = connection.execute(_SEARCH_PATH).one()
    # Postgres passes over a schema that is missing. Only the role's own is meant to be optional.
    named = [name for name in _path_entries(path) if name not in _IMPLICIT_SCHEMAS]
    if schema is None or schema not in (*named[:1], connection.scalar(_ROLE)):
        raise ConflictError(
            f"The search_path is {path}, but its first schema does not exist, or this role may "
            "not use it. Create it, and grant the role USAGE and CREATE on it."
        )
    return str(schema)


def _path_entries(path: str) -> list[str]:
    found = re.findall(r'"((?:[^"]|"")*)"|([^,\s]+)', path)
    return [quoted.replace('""', '"') or bare.lower() for quoted, bare in found]


def _require_unicode(connection: Connection) -> None:
    """SQL_ASCII keeps whatever bytes it is given, so it will do."""
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise ConflictError(
            f"The database has the encoding {encoding}, which cannot hold every id and title. "
            "Create it with ENCODING 'UTF8'."
        )


def _stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("tastemaker_schema", _own_schema(connection)):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM tastemaker_schema"))
    return revision


def _migrate(database: Database) -> None:
    setup = config.Config()
    setup.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    with _alone(database) as connection:
        schema, is_new = _own_schema(connection), _stored_revision(connection) is None
        if is_new and database.is_postgres:
            _require_unicode(connection)
            if inspect(connection).has_table("tastemaker_schema"):
                log.warning("new_site_beside_another", extra={"schema": schema})
        taken = sorted(metadata.tables.keys() & inspect(connection).get_table_names(schema))
        if is_new and taken:
            raise ConflictError(
                f"The database already has tables named {', '.join(taken)}. "
                "Give Tastemaker a database or a schema of its own."
            )
        setup.attributes.update(connection=connection, schema=schema)
        command.upgrade(setup, "head")


@contextmanager
def _alone(database: Database) -> Iterator[Connection]:
    """A transaction that no other starting process runs beside."""
    if database.is_postgres:
        with database.writing() as connection:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            yield connection
        return
    # The switch to WAL does not wait for SQLite's own lock.
    with FileLock(f"{database.url.database}.lock"):
        with database.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with database.writing() as connection:
            yield connection
