"""Checks that a reading makes sense. Each stops the import with the cause and the way out."""

import re
from collections.abc import Callable, Sequence

from pyarrow import compute

from app.errors import InvalidInputError
from app.files.collected import Columns
from app.files.headers import columns_error
from app.files.kinds import KINDS, Kind, plain_name
from app.files.table import TYPED, Cells, Row
from app.files.times import looks_like_date
from app.files.values import is_number, parse_number, shorten

_HEADER_WORDS = {"node", "vertex", "left", "right", "col", "column", "who", "whom", "email"}.union(
    *(names for kind in KINDS.values() for tiers in kind.spellings.values() for names in tiers)
)
_TRUTH = re.compile("true|false|yes|no", re.IGNORECASE).fullmatch
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?|\d\d?[/.]\d\d?[/.]\d{4}( .*)?").fullmatch
_UNLIKELY: dict[str, dict[str, Callable[[str], object]]] = {  # what a guessed column cannot hold
    "id": {"true and false": _TRUTH, "dates": _DATE},
    "type": {"numbers": is_number, "dates": _DATE, "true and false": _TRUTH},
    "title": {"years or other numbers": is_number, "dates": _DATE, "true and false": _TRUTH},
    "categories": {"prices or links": re.compile(r"\W?\d+[.,]\d+|https?://.*").fullmatch},
}


def cells_at(rows: Sequence[Row], at: int) -> list[str]:
    return [cell for row in rows for cell in row.cells[at:][:1] if cell]


def most(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def refuse_matrix(kind: Kind, rows: Sequence[Row]) -> None:
    first = rows[0].cells
    values = [cell for row in rows[1:] for cell in row.cells[1:] if cell and cell != "NA"]
    named = sum(not is_number(cell) for cell in first[1:] if cell) > 2
    wide = len(first) > 4 or named or (len(first) > 2 and not first[0])
    limit = 100 if named and not first[0] else 10
    small = all(is_number(cell) and abs(parse_number(cell)) <= limit for cell in values)
    if wide and values and small and len(kind.record.ids) == 2:
        raise InvalidInputError(
            "The file looks like a matrix, with a column for each user or item. Reshape it to one "
            f"row for each {', '.join(kind.required)}. Only if it has that shape, use --columns."
        )


def words_head_numbers(kind: Kind, rows: Sequence[Row], order: Sequence[str] | None) -> bool:
    """A word where each other row has its rating or weight is surely a header."""
    order = order or kind.standard
    if kind.number not in order or any(re.search(r"\d\d|^\W*\d", cell) for cell in rows[0].cells):
        return False
    at = order.index(kind.number)
    below = cells_at(rows[1:], at)
    return bool(cells_at(rows[:1], at) and below) and all(map(is_number, below))


def refuse_unknown_header(kind: Kind, rows: Sequence[Row], order: Sequence[str]) -> None:
    """A first row unlike the others. Reading it as data would invent a user or an item."""
    first = rows[0].cells
    if len(rows) < 2 or any(re.search(r"\d\d|^\W*\d", cell) for cell in first):
        return
    below = {cell for row in rows[1:] for cell in row.cells}
    words_below = set().union(*map(_words, below))
    ids = [cell for cell, column in zip(first, order, strict=False) if column in kind.record.ids]
    wordy = any(_words(cell) & _HEADER_WORDS - words_below for cell in ids)
    marked = any(
        len(cells := cells_at(rows[1:], at)) > 1
        and all(re.search(mark, other) for other in cells)
        and not re.search(mark, cell)
        for at, cell in enumerate(first)
        for mark in (r"^\W*\d", r"\d", "@")
        if cell and order[at:][:1] != ["title"]
    )
    if (wordy or marked) and not below.intersection(ids):
        raise InvalidInputError(
            f"Line {rows[0].line} ({shorten(', '.join(first))}) may be a header or data. Say which "
            "with --header or --no-header. A header of unknown names also needs --columns."
        )


def _words(cell: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", cell[:200])}


def check_guessed_columns(kind: Kind, rows: Sequence[Row], order: list[str], width: int) -> None:
    """Without a header, only the cells can show that the columns are not the usual ones."""
    if missing := kind.required[len(order) :]:
        cause = f"The file has no {missing[0]}, unless it needs another --separator."
        raise columns_error(kind, cause)
    for at, column in enumerate(order):
        cells = cells_at(rows[1:] or rows, at)
        for what, test in _UNLIKELY.get(column.rpartition("_")[2], {}).items():
            if not most(cells, test):
                continue
            cause = f"Column {at + 1} holds {what}, so it cannot be the {column}."
            if column in kind.record.ids and width == 2:
                raise InvalidInputError(
                    f"{cause} The file has one column of ids, and each row needs "
                    f"{' and '.join(kind.required)}. Add the column that is missing."
                )
            raise columns_error(kind, cause)
        if column == "timestamp" and set() < set(cells_at(rows, at)) <= {"5", "0", "25", "75"}:
            raise InvalidInputError(
                f"Column {at + 1} holds no times. If it is the decimals of ratings such as 4,5, "
                "put quotes around those. If not, name the columns with --columns."
            )
    extra = [cell for at in range(len(order), min(width, 9)) for cell in cells_at(rows[1:], at)]
    if not kind.record.values and len(set(extra)) > 1 and not all(map(looks_like_date, extra)):
        raise columns_error(kind, "The further columns may change what a row means.")


def refuse_lists_of_ids(kind: Kind, rows: Sequence[Row], places: dict[str, int]) -> None:
    owner, column = kind.record.ids[0], kind.record.ids[-1]
    known = set(cells_at(rows, places[owner]))
    cells = cells_at(rows, places[column])

    def is_list(cell: str) -> bool:
        parts = re.split(r"\s*[,;|]\s*| ", cell)
        listed = all(map(str.isdigit, parts)) or known.issuperset(parts)
        several = len(parts) > 1 and cell not in known and listed
        return several or bool(re.fullmatch(r"\[.*\]|\{.*,.*\}", cell.removeprefix(TYPED)))

    lists = list(filter(is_list, cells))
    if column != owner and 4 * len(lists) > len(cells) and not cells[0].startswith(TYPED):
        raise InvalidInputError(
            f"The {column} {shorten(lists[0])} is a list. Give each pair a row of its own."
        )


def refuse_one_target(kind: Kind, columns: Columns) -> None:
    """In a file without a header, such a column more likely holds a flag than people."""
    people = kind.record.naming("user")
    if len(people) == 2 and len(ends := columns[people[1]]) > 2 and (ends == ends[0]).all():
        raise columns_error(kind, f"Every row would have the same {people[1]}.")


class LeftOut:
    """Watches a column that no one asked to skip, for signs that rows differ in meaning."""

    def __init__(self, kind: Kind, at: int, name: str | None, untimed: bool) -> None:
        self._kind, self._at, self._name, self._untimed = kind, at, name, untimed
        self._telling = plain_name(name or "") in kind.telling_names
        self._seen: set[str] = set()

    def check(self, cells: Cells) -> None:
        name = repr(shorten(self._name)) if self._name else self._at + 1
        skip = f"--columns '-={self._name}'" if self._name else "a - in --columns"
        if self._untimed and _DATE(str(cells[0])):
            cause = f"Column {name} holds times, and would be left out. Name it as the timestamp."
            raise columns_error(self._kind, cause)
        signs = []
        if pattern := self._kind.telling_cells:
            matching = compute.match_substring_regex(cells, f"(?i)^(?:{pattern})$")
            signs = cells.filter(matching)[:1].to_pylist()
        if self._telling:
            self._seen.update(cell or "" for cell in cells.unique()[:3].to_pylist())
        if signs or len(self._seen) > 1:
            shown = ", ".join(repr(shorten(cell)) for cell in signs or sorted(self._seen))
            raise InvalidInputError(
                f"Column {name} ({shown}) may change what a row means, and would be left out. "
                f"Keep only the rows that are {self._kind.record.name}"
                + "; distrust goes in a file of blocks" * (self._kind.record.name == "trust")
                + f". If the column has no bearing on that, skip it with {skip}."
            )
