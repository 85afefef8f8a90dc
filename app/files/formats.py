"""Telling a file's format from its content, never from its name."""

import math
import re

from app.errors import InvalidInputError
from app.files.delimited import SEPARATORS, delimited_table
from app.files.headers import find_header, given_order, is_comment
from app.files.kinds import ITEMS, Kind
from app.files.options import ReadOptions
from app.files.source import ENCODING_ADVICE, Source
from app.files.structured import json_table, parquet_table, sheet_tables
from app.files.table import Table
from app.files.values import is_number

_JSON = re.compile(r'^[ \t\[]*\{\s*"[^"\n]+"\s*:', re.MULTILINE)
_GET_CSV = "Export the table as CSV, as with `psql --csv -c QUERY` or `sqlite3 -csv -header`."
_NOT_TABLES = {  # by their first lines
    r"\ASQLite format 3\0|\APGDMP": f"a database, or a dump of one. {_GET_CSV}",
    r"\A(\s*(--|/\*).*\n)*+\s*(SET \S+ ?=|(CREATE|DROP) TABLE |INSERT INTO |COPY \S+ .*FROM "
    r"|PRAGMA |BEGIN( TRANSACTION)?;|\\restrict )": f"an SQL dump. Restore it first. {_GET_CSV}",
    r"\A(.*\n){0,3}[ |+:]*[-─]{2,}[ :]*[+|┼ ][-─+|┼: ]+\r?\n": (
        f"a table drawn for the screen, as psql or Markdown draws it. {_GET_CSV}"
    ),
    r"\A\s*<(\?xml|!doctype|html|table)": "XML or HTML. Save its table as CSV.",
    r"\A.{0,9}\0.?\0": f"not text, or is UTF-16 without a byte-order mark. {ENCODING_ADVICE}",
}


def open_table(source: Source, kind: Kind, options: ReadOptions) -> Table:
    with source.open() as stream:
        start = stream.read(5)
    if start == b"PAR1\x15":
        return parquet_table(source)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _choose_sheet(sheet_tables(source, options.sheet), kind)
    encoding = options.encoding or source.find_encoding()
    text = next(source.pieces(encoding), "")[:10_000]
    if not text.startswith(",".join(kind.required)):  # an export's cells may hold anything
        for pattern, what in _NOT_TABLES.items():
            if re.match(pattern, text, re.IGNORECASE):
                raise InvalidInputError(f"The file is {what}")
        if options.separator is None and _JSON.search(text):
            return json_table(source, encoding)
    if options.separator is not None:
        return delimited_table(source, encoding, options.separator)
    tables = {name: delimited_table(source, encoding, name) for name in SEPARATORS}
    order = list(given_order(kind, options) or kind.standard)
    fits = {name: _fit(table, kind, order) for name, table in tables.items()}
    # Titles and headers have spaces, so spaces separate only where nothing speaks against it.
    if any(fits["tab"][:3]) or (kind is ITEMS and not fits["space"][0]):
        del fits["space"]
    return tables[max(fits, key=fits.__getitem__)]


def _fit(table: Table, kind: Kind, order: list[str]) -> tuple[float, ...]:
    """How well a separator explains the first rows. Each measure settles the ties of the last."""
    rows = [row.cells for row in table.sample if not is_comment(row)]
    least = max(2, *(order.index(column) + 1 for column in kind.required))
    wide = [row for row in rows if len(row) >= least]
    place = order.index(kind.number) if kind.number and kind.number in order else None
    numeric = [row for row in wide if place is None or all(map(is_number, row[place:][:1]))]
    ids = "".join(row[order.index(column)] for row in wide for column in kind.record.ids)
    strays = sum(ids.count(mark) * (1 if mark == " " else 2) for mark in SEPARATORS.values())
    half = len(rows) / 2  # so that one bad row cannot tip it
    return (
        find_header(kind, table)[1],
        len(numeric) > half,
        len(wide) > half,
        -strays / len(wide) if wide else -math.inf,
        len(numeric),
        sum(len(row) > 1 for row in rows),
    )


def _choose_sheet(sheets: dict[str, Table], kind: Kind) -> Table:
    if not sheets:
        raise InvalidInputError("The file is empty.")
    least, wanted = max(2, len(kind.required)), kind.record.name
    named = [name for name in sheets if name.casefold() == wanted]
    headed = [name for name, table in sheets.items() if find_header(kind, table)[1] >= least]
    found = named or headed or list(sheets)
    if len(found) > 1:
        raise InvalidInputError(
            f"Any of the sheets {', '.join(found)} may hold the {wanted}. Name one with --sheet."
        )
    return sheets[found[0]]
