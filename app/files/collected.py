"""A file's valid rows in compact columns, one row a key."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.arrays import Flags, Longs
from app.errors import InvalidInputError
from app.files.report import LINES_SHOWN, Report
from app.files.table import BLOCK_ROWS
from app.files.times import NO_TIME
from app.records import EVENTS, ITEMS, Record
from app.records.items import CATEGORY_COUNT_LIMIT, split_categories
from app.rules import CATEGORY_SEPARATOR

type Columns = dict[str, NDArray[Any]]


def attribute_key(name: str) -> str:
    """Kept apart from the other columns, since an attribute may be called `line`."""
    return f"attributes.{name}"


@dataclass(frozen=True)
class Collected:
    """Sorted by key in byte order, which is the order that the database's index takes fastest."""

    names: dict[str, NDArray[np.object_]]  # a column of ids or types holds positions in these
    columns: Columns  # those that the file has, and `line`

    def __len__(self) -> int:
        return len(self.columns["line"])

    def chunks(self, names: Sequence[str]) -> Iterator[list[list[Any]]]:
        """Columns of plain values, with None for what the file does not give."""
        for start in range(0, len(self), BLOCK_ROWS):
            rows = slice(start, min(start + BLOCK_ROWS, len(self)))
            yield [self._values(name, rows) for name in names]

    def drain(self, names: Sequence[str]) -> Iterator[list[list[Any]]]:
        """The chunks, after which their memory is free for the database's sorting."""
        yield from self.chunks(names)
        self.columns.clear()

    def _values(self, name: str, rows: slice) -> list[Any]:
        if name not in self.columns:
            return [1.0 if name == "weight" else None] * (rows.stop - rows.start)
        values = self.columns[name][rows]
        if name in self.names:
            values = self.names[name][values]
        elif values.dtype == np.int64 and values.max() == NO_TIME:
            values = np.where(values == NO_TIME, np.array(None), values)
        return list(values.tolist())


class Collector:
    def __init__(self, record: Record, report: Report) -> None:
        self._record, self._report = record, report
        self._columns: Columns = {"line": np.empty(0, np.uint32)}

    def add(self, lines: Longs, values: Columns) -> None:
        filled = len(self._columns["line"])
        for name, some in {"line": lines, **values}.items():
            column = self._columns.setdefault(name, np.empty(0, some.dtype))
            column.resize(filled + len(some), refcheck=False)  # in place, unlike joining the parts
            column[filled:] = some

    def settle(self, vocabularies: Mapping[str, Mapping[str, int]], gather: bool) -> Collected:
        """`gather` says that an item's rows may each name one of its categories."""
        columns, names, bits = self._columns, {}, {}
        keys = np.zeros(len(columns["line"]), np.int64)
        for name, numbers in vocabularies.items():  # the key holds these columns while it is sorted
            names[name] = np.array(sorted(numbers), object)
            ranks = np.argsort(np.fromiter(map(numbers.__getitem__, names[name]), np.int32))
            bits[name] = len(numbers).bit_length()
            keys <<= bits[name]
            keys |= ranks.astype(np.int32)[columns.pop(name, keys)]
        order = np.argsort(keys).astype(np.uint32)
        keys.sort()
        repeated = self._order_ties(order, keys)
        if self._record is ITEMS:
            self._carry_fields(order, repeated, gather)
        lines = np.sort(columns["line"][order[repeated]])
        self._report.count("repeated", len(lines), lines[:LINES_SHOWN])
        for name in columns:
            columns[name] = columns[name][order]
        del order
        for name in reversed(bits):
            columns[name] = np.bitwise_and(keys, (1 << bits[name]) - 1, dtype=np.int32)
            keys >>= bits[name]
        del keys
        for name in list(columns) * bool(len(lines)):
            columns[name] = columns[name][~repeated]
        return Collected(names, columns)

    def _order_ties(self, order: NDArray[np.uint32], keys: Longs) -> Flags:
        """Put the row that stands last among those of its key: the newest, then the latest."""
        repeated = np.append(keys[1:] == keys[:-1], False)[: len(keys)]
        tied = repeated | np.roll(repeated, 1)
        rows, times = order[tied], self._columns.get("timestamp")
        order[tied] = rows = rows[
            np.lexsort([rows, *([] if times is None else [times[rows]]), keys[tied]])
        ]
        if self._record is EVENTS:  # the time is part of the key, and without one each row counts
            moments = np.full(len(rows), NO_TIME) if times is None else times[rows]
            repeated[tied] &= (moments == np.roll(moments, -1)) & (moments != NO_TIME)
        return repeated

    def _carry_fields(self, order: NDArray[np.uint32], repeated: Flags, gather: bool) -> None:
        """An item's later row keeps the fields that it omits."""
        columns, gathered = self._columns, False
        for place in np.flatnonzero(repeated):
            earlier, later = order[place : place + 2]
            for column in columns.values():
                if column[later] is None or column[later] == NO_TIME:
                    column[later] = column[earlier]
            titles = columns.get("title")
            if gather and (titles is None or titles[earlier] == titles[later]):
                cells = columns["categories"][[earlier, later]]
                names = dict.fromkeys(name for cell in cells for name in split_categories(cell))
                if len(names) > CATEGORY_COUNT_LIMIT:
                    raise InvalidInputError(
                        f"By line {columns['line'][later]}, one item's rows name more than "
                        f"{CATEGORY_COUNT_LIMIT} categories."
                    )
                columns["categories"][later] = CATEGORY_SEPARATOR.join(names)
                gathered = True
        if gathered:
            self._report.notes.append("An item on several rows has the categories of them all")
