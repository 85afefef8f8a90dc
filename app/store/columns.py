"""Reading a whole table as columns.

The database joins each column of a stretch of rows into one value, since making a Python object
of every cell would take most of the time.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection, Select, Table, literal_column, select, text, tuple_

from app.data.factorize import SEPARATOR, Factorized, factorize
from app.store.database import on_postgres

# Small enough that a service which reloads in a thread goes on answering.
CHUNK_ROWS = 50_000
CHUNK_PAGES = 400

type Chunk = list[Factorized | np.ndarray[Any, Any]]

_PAGE_COUNT = text(
    "SELECT pg_relation_size(CAST(:name AS regclass)) / current_setting('block_size')::int"
)
_POSTGRES_JOINS = {
    str: f"string_agg(textsend({{}}), decode('{SEPARATOR:x}', 'hex'))",
    int: "string_agg(int8send({}), '')",
    float: "string_agg(float8send({}), '')",
}


def read_columns(connection: Connection, table: Table) -> Iterator[Chunk]:
    """In no particular order. The table holds texts and numbers, and no NULL."""
    return (_from_postgres if on_postgres(connection) else _from_sqlite)(connection, table)


def _from_postgres(connection: Connection, table: Table) -> Iterator[Chunk]:
    """By ranges of pages, which are read in sequence whatever order the rows came in."""
    kinds = [column.type.python_type for column in table.columns]
    joins = (
        _POSTGRES_JOINS[kind].format(f'"{column.name}"')
        for column, kind in zip(table.columns, kinds, strict=True)
    )
    query = f"SELECT {', '.join(joins)} FROM {table.name} WHERE ctid >= %s::tid AND ctid < %s::tid"
    page_count = connection.execute(_PAGE_COUNT, {"name": table.name}).scalar_one()
    for page in range(0, page_count, CHUNK_PAGES):
        row = connection.exec_driver_sql(query, (f"({page},0)", f"({page + CHUNK_PAGES},0)")).one()
        if row[0] is not None:
            yield [
                factorize(joined)
                if kind is str
                else np.frombuffer(joined, np.dtype(kind).newbyteorder(">"))
                for joined, kind in zip(row, kinds, strict=True)
            ]


def _from_sqlite(connection: Connection, table: Table) -> Iterator[Chunk]:
    """By ranges of the key, in whose order the rows are stored."""
    kinds = [column.type.python_type for column in table.columns]
    joins = [
        f"""CAST(group_concat("{column.name}", x'{ord(",") if kind is int else SEPARATOR:x}') """
        "AS BLOB)"
        for column, kind in zip(table.columns, kinds, strict=True)
    ]
    query: Select[*tuple[Any, ...]] = select(*map(literal_column, joins)).select_from(table)
    key, keys = tuple_(*table.primary_key), select(*table.primary_key).order_by(*table.primary_key)
    first = connection.execute(keys.limit(1)).first()
    while first is not None:
        onward = key >= tuple(first)
        first = connection.execute(keys.where(onward).offset(CHUNK_ROWS).limit(1)).first()
        within = [onward] if first is None else [onward, key < tuple(first)]
        row = connection.execute(query.where(*within)).one()
        yield [_parse(joined, kind) for joined, kind in zip(row, kinds, strict=True)]


def _parse(joined: bytes, kind: type) -> Factorized | np.ndarray[Any, Any]:
    if kind is int:
        return np.fromstring(joined, np.int64, sep=",")
    texts = factorize(joined)
    return texts if kind is str else np.array(texts.distinct, np.float64)[texts.codes]
