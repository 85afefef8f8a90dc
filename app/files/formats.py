"""Telling a file's format from its content, never from its name."""

import math
import re

from app.errors import InvalidInputError
from app.files.blocks import Table
from app.files.delimited import SEPARATORS, delimited_tables
from app.files.headers import find_header, given_order, is_number
from app.files.kinds import Kind
from app.files.options import ReadOptions
from app.files.source import Source
from app.files.structured import json_table, parquet_table, sheet_tables

_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r'^[ \t\[]*\{\s*"[^"\n]+"\s*:', re.MULTILINE)


def open_table(source: Source, kind: Kind, options: ReadOptions) -> Table:
    with source.open() as stream:
        start = stream.read(5)
    if start == b"PAR1\x15":
        return parquet_table(source)
    if start.startswith(_SPREADSHEETS):
        return _choose_sheet(sheet_tables(source, options.sheet), kind)
    encoding = options.encoding or source.find_encoding()
    if options.separator is None:
        text = next(source.pieces(encoding), "")
        if _JSON.search(text[:10_000]):
            return json_table(source, encoding)
    tables = delimited_tables(source, encoding, options.separator)
    order = given_order(kind, options.columns) or kind.standard
    if kind.number is None and len(tables) > 1 and not find_header(kind, tables[-1].sample)[1]:
        tables.pop()  # titles have spaces, so only a header shows that spaces separate
    return max(tables, key=lambda table: _fit(table, kind, list(order)))


def _fit(table: Table, kind: Kind, order: list[str | None]) -> tuple[float, ...]:
    """How well a separator explains the first rows. Each measure settles the ties of the last."""
    least = max(2, *(order.index(column) + 1 for column in kind.required))
    wide = [row.cells for row in table.sample if len(row.cells) >= least]
    place = order.index(kind.number) if kind.number and kind.number in order else None
    numeric = [row for row in wide if place is None or all(map(is_number, row[place:][:1]))]
    ids = "".join("".join(row[order.index(column)] for column in kind.key) for row in wide)
    strays = sum(ids.count(mark) * (1 if mark == " " else 2) for mark in SEPARATORS.values())
    half = len(table.sample) / 2  # so that one bad row cannot tip it
    return (
        find_header(kind, table.sample)[1],
        len(numeric) > half,
        len(wide) > half,
        -strays / len(wide) if wide else -math.inf,
        len(numeric),
    )


def _choose_sheet(sheets: dict[str, Table], kind: Kind) -> Table:
    if not sheets:
        raise InvalidInputError("The file is empty.")
    least = max(2, len(kind.required))
    named = [name for name in sheets if name.casefold() == kind.name]
    headed = [name for name, table in sheets.items() if find_header(kind, table.sample)[1] >= least]
    found = named or headed or list(sheets)
    if len(found) > 1:
        raise InvalidInputError(
            f"Any of the sheets {', '.join(found)} may hold the {kind.name}. Name one with --sheet."
        )
    return sheets[found[0]]
