"""Building a table's secondary indexes after a large import: one sort beats scattered inserts."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, Table, text
from sqlalchemy.exc import DBAPIError

from app.errors import UnavailableError
from app.records import RECORDS
from app.store.database import Database, on_postgres
from app.store.tables import table_of

IMPORT_LOCK = 7_457_636_874
# Rows. Under these, the index stays in memory anyway.
FEWEST_ON_SQLITE = 10_000
FEWEST_ON_POSTGRES = 1_000_000

_MAY_REBUILD = text(
    "SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE') "
    "AND current_setting('statement_timeout') = '0' AND current_setting('lock_timeout') = '0' "
    "FROM pg_class WHERE oid = CAST(:table AS regclass)"
)
_IS_WANTING = text(
    "SELECT NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass(:index) AND indisvalid)"
    " AND NOT EXISTS (SELECT FROM pg_stat_progress_create_index WHERE relid = to_regclass(:table))"
)


@contextmanager
def unindexed_on_sqlite(connection: Connection, table: Table, new_rows: int) -> Iterator[None]:
    """Within the import's transaction."""
    is_large = not on_postgres(connection) and new_rows > FEWEST_ON_SQLITE
    indexes = table.indexes if is_large and _has_fewer(connection, table, new_rows) else set()
    for index in indexes:
        index.drop(connection)
    yield
    for index in indexes:
        index.create(connection)


@contextmanager
def unindexed_on_postgres(database: Database, table: Table, new_rows: int) -> Iterator[None]:
    """Around the import's transaction, since within it this would lock the service out."""
    if not database.is_postgres or new_rows < FEWEST_ON_POSTGRES:
        yield
        return
    with _autocommit(database) as connection:
        may_rebuild = connection.scalar(_MAY_REBUILD, {"table": table.name})
        if may_rebuild and _has_fewer(connection, table, new_rows):
            for index in table.indexes:
                connection.exec_driver_sql(f"DROP INDEX CONCURRENTLY IF EXISTS {index.name}")
    try:
        yield
    finally:
        with suppress(UnavailableError, DBAPIError):  # then the trainer does it
            restore_indexes(database)


def restore_indexes(database: Database) -> None:
    """Also those that a killed import left missing. One that still runs will do so itself."""
    if not database.is_postgres:
        return
    with _autocommit(database) as connection:
        for table in map(table_of, RECORDS.values()):
            for index in table.indexes:
                is_wanting = connection.scalar(
                    _IS_WANTING, {"index": index.name, "table": table.name}
                )
                if is_wanting and connection.scalar(
                    text(f"SELECT pg_try_advisory_xact_lock({IMPORT_LOCK})")
                ):
                    columns = ", ".join(index.columns.keys())
                    connection.exec_driver_sql(f"DROP INDEX CONCURRENTLY IF EXISTS {index.name}")
                    connection.exec_driver_sql(
                        f"CREATE INDEX CONCURRENTLY {index.name} ON {table.name} ({columns})"
                    )


@contextmanager
def _autocommit(database: Database) -> Iterator[Connection]:
    with database.connect() as connection:
        yield connection.execution_options(isolation_level="AUTOCOMMIT")


def _has_fewer(connection: Connection, table: Table, rows: int) -> bool:
    count = f"SELECT count(*) FROM (SELECT 1 FROM {table.name} LIMIT {rows}) AS some_rows"
    return bool(connection.exec_driver_sql(count).scalar_one() < rows)
