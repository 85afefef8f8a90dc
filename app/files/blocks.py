"""What every file format is turned into: blocks of rows of text cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, islice
from typing import NamedTuple, Self

import numpy as np

from app.arrays import Flags, Longs

SAMPLE_ROWS = 200


class _Omitted(str):
    """An empty cell that was never there. Unlike a blank one, it leaves a stored value alone."""


OMITTED = _Omitted()


class NotText(str):
    """The spelling of a truth value, a list, an object or raw bytes. No id or title is one."""


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Block:
    """Rows of any widths in one flat list, so that a column is one slice."""

    lines: Longs
    widths: Longs
    cells: list[str]
    broken: Mapping[int, str] = field(default_factory=dict)  # why a row could not be split

    @classmethod
    def of(cls, rows: Sequence[Row], broken: Mapping[int, str] | None = None) -> Self:
        return cls(
            np.array([row.line for row in rows], np.int64),
            np.array([len(row.cells) for row in rows], np.int64),
            list(chain.from_iterable(row.cells for row in rows)),
            broken or {},
        )

    @cached_property
    def _starts(self) -> Longs:
        return np.cumsum(self.widths) - self.widths

    def row(self, at: int) -> Row:
        start = self._starts[at]
        return Row(int(self.lines[at]), self.cells[start : start + self.widths[at]])

    def empty_rows(self) -> Flags:
        empty: Flags = self.widths == 1
        empty[empty] = [not self.cells[start] for start in self._starts[empty].tolist()]
        return empty

    def only(self, keep: Flags) -> Block:
        cells = list(compress(self.cells, np.repeat(keep, self.widths).tolist()))
        places = np.cumsum(keep) - 1
        broken = {int(places[at]): why for at, why in self.broken.items() if keep[at]}
        return Block(self.lines[keep], self.widths[keep], cells, broken)

    def column(self, position: int) -> list[str]:
        width = self.widths[0]
        if position < width and (self.widths == width).all():
            return self.cells[position::width]
        places = np.where(position < self.widths, self._starts + position, -1)
        return list(map([*self.cells, OMITTED].__getitem__, places.tolist()))


class Table(NamedTuple):
    """One way to read a file: with one separator, or one of its sheets."""

    description: str
    blocks: Callable[[], Iterator[Block]]  # from the start each time; none is empty
    sample: list[Row]  # the first rows that are not blank
    names: list[str] | None = None  # of the columns, where the format holds them apart


def first_rows(blocks: Iterator[Block]) -> list[Row]:
    rows = (block.row(at) for block in blocks for at in range(len(block.lines)))
    return list(islice((row for row in rows if row.filled), SAMPLE_ROWS))
