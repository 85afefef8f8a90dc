"""Copying a file's rows into a temporary table, which locks nothing."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Table
lazy import psycopg

from app.errors import UnavailableError
from app.store.database import on_postgres

Chunks = Iterable[Sequence[list[Any]]]  # each chunk is a sequence of columns

_SQLITE_ROWS = 1000  # in one statement, which is twice as fast as one statement each
_COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def stage(connection: Connection, table: Table, chunks: Chunks) -> None:
    """`staged` gets the table's columns, all of them nullable, and then `line`."""
    # Behind a pooler, the server's session outlives ours.
    lifetime = "ON COMMIT DROP" if on_postgres(connection) else ""
    connection.exec_driver_sql(
        f"CREATE TEMPORARY TABLE staged {lifetime} AS SELECT *, CAST(0 AS BIGINT) AS line "
        f"FROM {table.name} LIMIT 0"
    )
    if on_postgres(connection):
        _copy(connection, chunks)
        key = ", ".join(table.primary_key.columns.keys())
        connection.exec_driver_sql(f"ANALYZE staged ({key})")
        return
    for columns in chunks:
        width = len(columns)
        cells: list[Any] = [None] * (width * len(columns[0]))
        for at, column in enumerate(columns):
            cells[at::width] = column
        for start in range(0, len(cells), width * _SQLITE_ROWS):
            some = tuple(cells[start : start + width * _SQLITE_ROWS])
            rows = ",".join([f"({','.join('?' * width)})"] * (len(some) // width))
            connection.exec_driver_sql(f"INSERT INTO staged VALUES {rows}", some)


def _copy(connection: Connection, chunks: Chunks) -> None:
    driver: Any = connection.connection.dbapi_connection
    try:
        with driver.cursor() as cursor, cursor.copy("COPY staged FROM STDIN") as copy:
            for columns in chunks:
                rows = zip(*map(_copy_texts, columns), strict=True)
                copy.write("\n".join([*map("\t".join, rows), ""]))
    except psycopg.OperationalError as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(f"The database is unavailable: {cause}") from error


def _copy_texts(column: list[Any]) -> Iterable[str]:
    """A column at a time, which takes a third of the time of `write_row`."""
    kinds = set(map(type, column))
    if kinds == {int}:
        return map(str, column)
    if kinds == {str} and (joined := "".join(column)).isprintable() and "\\" not in joined:
        return column
    texts = {
        value: r"\N" if value is None else str(value).translate(_COPY_ESCAPES)
        for value in set(column)
    }
    return map(texts.__getitem__, column)
