"""Reading and writing many rows of a table by primary key, in one statement each."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Column, Connection, Row, Table

from app.records.spec import Key, Values
from app.store.database import on_postgres

_POSTGRES_TYPES = {str: "text", float: "float8", int: "bigint", bool: "boolean"}


def fetch(connection: Connection, table: Table, keys: Collection[Key]) -> dict[Key, Values]:
    width = len(table.primary_key)
    return {row[:width]: row[width:] for row in fetch_starting(connection, table, keys)}


def fetch_starting(
    connection: Connection, table: Table, prefixes: Collection[Key]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """The rows whose key starts with one of the prefixes, which are all of one length."""
    if not prefixes:
        return []
    statement = _fetch_sql(table, len(next(iter(prefixes))), on_postgres(connection))
    return connection.exec_driver_sql(statement, (to_json(list(prefixes)).decode(),)).all()


def upsert(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    """`rows` hold every column, and repeat no key."""
    if not rows:
        return
    if on_postgres(connection):
        connection.exec_driver_sql(_upsert_sql(table, True), (to_json(rows).decode(),))
    else:
        connection.exec_driver_sql(_upsert_sql(table, False), list(rows))


def insert_missing(connection: Connection, table: Table, rows: Sequence[Key]) -> Sequence[Key]:
    """For a table that is all key. Returns the rows that were not there, in their order."""
    statement = _insert_sql(table, on_postgres(connection))
    found = connection.exec_driver_sql(statement, (to_json(rows).decode(),)).all()
    if len(found) == len(rows):
        return rows
    added = set(map(tuple, found))
    return [row for row in dict.fromkeys(rows) if row in added]


@cache
def _insert_sql(table: Table, postgres: bool) -> str:
    if postgres:
        return f"{_upsert_sql(table, postgres)} RETURNING *"
    cells = ", ".join(f"json_extract(value, '$[{at}]')" for at in range(len(table.columns)))
    return f"INSERT OR IGNORE INTO {table.name} SELECT {cells} FROM json_each(?) RETURNING *"


def _cell(array: str, at: int, column: Column[Any]) -> str:
    return f"({array} ->> {at})::{_POSTGRES_TYPES[column.type.python_type]}"


@cache
def _fetch_sql(table: Table, width: int, postgres: bool) -> str:
    keys = list(enumerate(table.primary_key))[:width]
    if postgres:
        match = " AND ".join(f'"{key.name}" = {_cell("wanted", at, key)}' for at, key in keys)
        # OFFSET keeps this one index probe a key, whatever the planner believes of the table.
        return (
            "SELECT found.* FROM jsonb_array_elements(%s::jsonb) AS wanted, "
            f"LATERAL (SELECT * FROM {table.name} WHERE {match} OFFSET 0) AS found"
        )
    match = " AND ".join(
        f"found.{key.name} = json_extract(wanted.value, '$[{at}]')" for at, key in keys
    )
    return f"SELECT found.* FROM json_each(?) AS wanted CROSS JOIN {table.name} AS found ON {match}"


@cache
def _upsert_sql(table: Table, postgres: bool) -> str:
    if postgres:
        cells = ", ".join(_cell("given", at, column) for at, column in enumerate(table.columns))
        source = f"SELECT {cells} FROM jsonb_array_elements(%s::jsonb) AS given"
    else:
        source = f"VALUES ({', '.join('?' * len(table.columns))})"
    others = [column.name for column in table.columns if not column.primary_key]
    updates = ", ".join(f'"{name}" = excluded."{name}"' for name in others)
    return (
        f"INSERT INTO {table.name} {source} "
        f"ON CONFLICT ({', '.join(table.primary_key.columns.keys())}) "
        + (f"DO UPDATE SET {updates}" if updates else "DO NOTHING")
    )
