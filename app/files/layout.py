"""Where a table's data starts, and which column is which."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from app.errors import InvalidInputError
from app.files import sense
from app.files.headers import SKIP, find_header, given_order, header_cells, is_comment, match_header
from app.files.kinds import Kind
from app.files.options import ReadOptions
from app.files.table import Row, Table
from app.files.times import looks_like_date
from app.files.values import is_number, shorten


class Layout(NamedTuple):
    roles: dict[int, str]  # by position: a column, an attribute, or SKIP if the user said so
    width: int  # a filled cell past this shows that a row was split wrongly
    header: list[str] | None
    first_line: int  # what comes before is a title or the header
    notes: list[str]

    @property
    def places(self) -> dict[str, int]:
        return {role: at for at, role in sorted(self.roles.items()) if role != SKIP}


def find_layout(table: Table, kind: Kind, options: ReadOptions) -> Layout:
    if table.names is not None:
        return _with_header(kind, table.names, 1, options)
    rows, order = table.sample, given_order(kind, options)
    if not rows:
        raise InvalidInputError("The file is empty.")
    at, named = find_header(kind, table)
    if not named or options.header is False:
        at = next((at for at, row in enumerate(rows) if not _is_title(row, rows)), 0)
    if named < 2 and options.columns is None:
        sense.refuse_matrix(kind, rows[at:])
    headed = options.header
    if headed is None:
        by_name = order is None and bool(options.columns or options.attributes)
        headed = bool(named) or by_name or sense.words_head_numbers(kind, rows[at:], order)
    if not headed:
        return _without_header(table, kind, rows[at:], options)
    # Sorting a file, or joining two, leaves the header among the data.
    data = [row for below in rows[at + 1 :][:1] for row in rows[:at] if _is_like(row, below)]
    first_line = data[0].line if data else rows[at].line + 1
    return _with_header(kind, header_cells(table, at) or rows[at].cells, first_line, options)


def _with_header(kind: Kind, header: list[str], first_line: int, options: ReadOptions) -> Layout:
    order = given_order(kind, options)
    if order is not None and len(order) > len(header):
        raise InvalidInputError(f"--columns names {len(order)} columns of {len(header)}.")
    roles = match_header(kind, header, options) if order is None else dict(enumerate(order))
    layout = Layout(roles, len(header), header, first_line, [])
    labels = (
        role if header[at] == role else f"{role} = {shorten(header[at])}"
        for role, at in layout.places.items()
    )
    layout.notes.append(f"Columns: {', '.join(labels)}")
    if unused := [name for at, name in enumerate(header) if name and roles.get(at, SKIP) == SKIP]:
        layout.notes.append(f"Columns left out: {shorten(', '.join(unused))}")
    return layout


def _without_header(table: Table, kind: Kind, rows: Sequence[Row], options: ReadOptions) -> Layout:
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    notes = []
    if (order := given_order(kind, options)) is None:
        if max(widths) < 2:
            raise InvalidInputError(
                f"Line {rows[0].line} ({shorten(' '.join(rows[0].cells))}) does not split into "
                f"{', '.join(kind.standard)}. Name its --separator, or its --columns."
            )
        # A third cell here and there is more likely a title's own comma than a category.
        if "title" not in kind.standard:
            width = max(width, min(max(widths), len(kind.standard)))
        order = list(kind.standard[:width])
        if order[-1] == "categories" and sense.most(sense.cells_at(rows, 2), looks_like_date):
            order.pop()
            notes.append("Column 3 holds dates, not categories; --columns says otherwise")
        sense.check_guessed_columns(kind, rows, order, width)
    if options.header is None:
        sense.refuse_unknown_header(kind, rows, order)
    rest = f"; {width - len(order)} more left out" * (width > len(order))
    notes.insert(0, f"No header, so the columns are {', '.join(order)}{rest}")
    return Layout(dict(enumerate(order)), max(width, len(order)), None, rows[0].line, notes)


def _is_like(row: Row, data: Row) -> bool:
    numbers, expected = (
        {at for at, cell in enumerate(one.cells) if is_number(cell)} for one in (row, data)
    )
    # A title such as `Year,2024` has a number in its second cell only.
    return row.filled == data.filled and bool(numbers & expected - {1}) and not is_comment(row)


def _is_title(row: Row, rows: Sequence[Row]) -> bool:
    lone = row.filled == 1 < rows[-1].filled
    return is_comment(row) or (lone and (" " in "".join(row.cells) or row.cells[0][:1] == "#"))
