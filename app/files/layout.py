"""Where a table's data starts, and which column is which."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from app.errors import InvalidInputError
from app.files.blocks import Row, Table
from app.files.headers import (
    columns_advice,
    find_header,
    given_order,
    is_number,
    match_header,
    shorten,
)
from app.files.kinds import Kind
from app.files.options import ReadOptions
from app.files.times import looks_like_date


class Layout(NamedTuple):
    places: dict[str, int]
    width: int  # a filled cell past this shows that a row was split wrongly
    header: list[str] | None
    first_line: int  # what comes before is a title or the header
    notes: list[str]


def find_layout(table: Table, kind: Kind, options: ReadOptions) -> Layout:
    order = given_order(kind, options.columns)
    if table.names is not None:
        return _with_header(kind, table.names, 1, order, options)
    rows = table.sample
    if not rows:
        raise InvalidInputError("The file is empty.")
    at, named = find_header(kind, rows)
    if not named or options.header is False:
        at = next((at for at, row in enumerate(rows) if not _is_title(row, rows)), 0)
    headed = options.header
    if headed is None:
        by_name = options.columns is not None and order is None
        headed = bool(named) or by_name or _has_unknown_header(kind, rows[at:], order)
    if not headed:
        return _without_header(table, kind, rows[at:], order)
    # Sorting a file, or joining two, leaves the header among the data.
    data = [row for below in rows[at + 1 :][:1] for row in rows[:at] if _is_like(row, below)]
    first_line = data[0].line if data else rows[at].line + 1
    return _with_header(kind, rows[at].cells, first_line, order, options)


def _with_header(
    kind: Kind,
    header: list[str],
    first_line: int,
    order: list[str | None] | None,
    options: ReadOptions,
) -> Layout:
    if order is not None and len(order) > len(header):
        raise InvalidInputError(f"--columns names {len(order)} columns of {len(header)}.")
    places = match_header(kind, header, options.columns) if order is None else _places(order)
    used = sorted(places, key=places.__getitem__)
    labels = (
        column
        if header[places[column]] == column
        else f"{column} = {shorten(header[places[column]])}"
        for column in used
    )
    notes = [f"Columns: {', '.join(labels)}"]
    if unused := [name for at, name in enumerate(header) if name and at not in places.values()]:
        notes.append(f"Columns left out: {shorten(', '.join(unused))}")
    return Layout(places, len(header), header, first_line, notes)


def _without_header(
    table: Table, kind: Kind, rows: Sequence[Row], order: list[str | None] | None
) -> Layout:
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    notes = []
    if order is None:
        if max(widths) < max(2, len(kind.required)):
            raise InvalidInputError(
                f"Line {rows[0].line} ({shorten(' '.join(rows[0].cells))}) does not split into "
                f"{', '.join(kind.standard)}. Name its --separator, or its --columns."
            )
        # A third cell here and there is more likely a title's own comma than a category.
        if kind.number is not None:
            width = max(width, min(max(widths), len(kind.standard)))
        order = list(kind.standard[: max(width, len(kind.required))])
        last = [cell for row in rows for cell in row.cells[len(order) - 1 :][:1] if cell]
        if order[-1] == "categories" and 2 * sum(map(looks_like_date, last)) > len(last):
            order.pop()
            notes.append("Column 3 holds dates, not categories; --columns says otherwise")
        halves = last and set(last) <= {"5", "0", "50", "00", "25", "75"}
        if order[-1] == "timestamp" and halves and "comma" in table.description:
            raise InvalidInputError(
                "Column 4 may be the decimals of ratings such as 4,5. Put quotes around those, or "
                f"say that they are times with --columns {','.join(kind.standard)}."
            )
    names = ", ".join(column or "-" for column in order)
    rest = f"; {width - len(order)} more left out" * (width > len(order))
    notes.insert(0, f"No header, so the columns are {names}{rest}")
    return Layout(_places(order), max(width, len(order)), None, rows[0].line, notes)


def _places(order: Sequence[str | None]) -> dict[str, int]:
    return {column: at for at, column in enumerate(order) if column}


def _is_like(row: Row, data: Row) -> bool:
    numbers, expected = (
        {at for at, cell in enumerate(one.cells) if is_number(cell)} for one in (row, data)
    )
    # A title such as `Year,2024` has a number in its second cell only.
    return row.filled == data.filled and bool(numbers & expected - {1})


def _is_title(row: Row, rows: Sequence[Row]) -> bool:
    comment = re.match(r"(#|%|//|--)+( |$)|sep=", row.cells[0]) is not None
    lone_words = row.filled == 1 < rows[-1].filled and " " in "".join(row.cells)
    return comment or lone_words


def _has_unknown_header(kind: Kind, rows: Sequence[Row], order: list[str | None] | None) -> bool:
    """Words that head a column of numbers. Reading them as data would invent a user or an item."""
    first, below = rows[0].cells, [row.cells for row in rows[1:]]
    if not below or any(re.search(r"\d\d|^\W*\d", cell) for cell in first):
        return False
    numbers = [
        at
        for at, cell in enumerate(first)
        if cell and all(is_number("".join(row[at:][:1])) for row in below)
    ]
    places = _places(order or kind.standard)
    if places.get(kind.number or "") in numbers:
        return True
    if numbers and (order is not None or len(below) > 1):
        raise InvalidInputError(
            f"Line {rows[0].line} ({shorten(', '.join(first))}) may be a header or data. "
            "Say which with --header or --no-header. " + columns_advice(kind) * (order is None)
        )
    return False
