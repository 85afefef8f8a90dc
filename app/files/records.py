"""A file's valid rows in compact columns, one row a key."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.arrays import Longs
from app.files.report import LINES_SHOWN, Report
from app.files.times import NO_TIME

CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Records:
    """Sorted by key in byte order, which is the order that the database's index takes fastest."""

    ids: dict[str, NDArray[np.object_]]  # a key column holds positions in these
    columns: dict[str, NDArray[Any]]  # those that the file has, and `line`

    def __len__(self) -> int:
        return len(self.columns["line"])

    def chunks(self, names: Sequence[str]) -> Iterator[list[list[Any]]]:
        """Columns of plain values, with None for what the file does not give."""
        for start in range(0, len(self), CHUNK_ROWS):
            rows = slice(start, min(start + CHUNK_ROWS, len(self)))
            yield [self._values(name, rows) for name in names]

    def _values(self, name: str, rows: slice) -> list[Any]:
        if name not in self.columns:
            return [1.0 if name == "weight" else None] * (rows.stop - rows.start)
        values = self.columns[name][rows]
        if name in self.ids:
            values = self.ids[name][values]
        elif name == "timestamp" and values.max() == NO_TIME:
            values = np.where(values == NO_TIME, np.array(None), values)
        return list(values.tolist())


class Collector:
    def __init__(self) -> None:
        self._columns: dict[str, NDArray[Any]] = {"line": np.empty(0, np.uint32)}

    def add(self, lines: Longs, values: Mapping[str, NDArray[Any]]) -> None:
        filled = len(self._columns["line"])
        for name, some in {"line": lines, **values}.items():
            column = self._columns.setdefault(name, np.empty(0, some.dtype))
            column.resize(filled + len(some), refcheck=False)  # in place, unlike joining the parts
            column[filled:] = some

    def settle(self, numberings: Mapping[str, Mapping[str, int]], report: Report) -> Records:
        columns, ids = self._columns, {}
        keys = np.zeros(len(columns["line"]), np.int64)
        for name, numbers in numberings.items():
            ids[name] = np.array(sorted(numbers), object)
            ranks = np.argsort(np.fromiter(map(numbers.__getitem__, ids[name]), np.int32))
            columns[name] = ranks.astype(np.int32)[columns.get(name, keys)]
            keys <<= 32
            keys |= columns[name]
        order = np.argsort(keys)
        keys.sort()
        superseded = np.append(keys[1:] == keys[:-1], False)[: len(keys)]
        if superseded.any():
            _order_repeats(columns, order, keys, superseded)
            lines = np.sort(columns["line"][order[superseded]])
            report.count("repeated", len(lines), lines[:LINES_SHOWN])
        del keys
        order = order[~superseded]
        for name in columns:
            columns[name] = columns[name][order]
        return Records(ids, columns)


def _order_repeats(
    columns: dict[str, NDArray[Any]], order: Longs, keys: Longs, superseded: NDArray[np.bool_]
) -> None:
    """Put the row that stands last among those of its key: the newest, then the latest."""
    places = np.flatnonzero(superseded | np.roll(superseded, 1))
    rows = order[places]
    times = [columns["timestamp"][rows]] if "timestamp" in columns else []
    order[places] = rows[np.lexsort([rows, *times, keys[places]])]
    for column in columns.values():
        if column.dtype == object:  # an item's field that the later row omits
            for place in np.flatnonzero(superseded):
                if column[order[place + 1]] is None:
                    column[order[place + 1]] = column[order[place]]
