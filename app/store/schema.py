"""Opening a database: creating, checking and upgrading its schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from sqlalchemy import Connection, inspect, text

from app.errors import ConflictError
from app.settings import Settings
from app.store.database import Database, database_url
from app.store.state import set_scale
from app.store.tables import SCHEMA_REVISION, metadata

_MIGRATION_LOCK = 7_457_636_873
_JOURNAL_MODE = text("PRAGMA journal_mode")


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


def _stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("tastemaker_schema"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM tastemaker_schema"))
    return revision


def _migrate(database: Database) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    setup = config.Config()
    setup.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    with _alone(database) as connection:
        taken = sorted(metadata.tables.keys() & inspect(connection).get_table_names())
        if taken and _stored_revision(connection) is None:
            raise ConflictError(
                f"The database already has tables named {', '.join(taken)}. "
                "Give Tastemaker a database or a schema of its own."
            )
        setup.attributes["connection"] = connection
        command.upgrade(setup, "head")


@contextmanager
def _alone(database: Database) -> Iterator[Connection]:
    """A transaction that no other starting process runs beside."""
    if database.is_postgres:
        with database.writing() as connection:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            yield connection
        return
    from filelock import FileLock

    # The switch to WAL does not wait for SQLite's own lock.
    with FileLock(f"{database.url.database}.lock"):
        with database.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with database.writing() as connection:
            yield connection
