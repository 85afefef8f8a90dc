"""What every file format is turned into: blocks of rows, held as columns of text."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import batched, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from app.arrays import Flags, Longs

type Cells = Any  # an Arrow array of strings. A null was never there, unlike a blank cell.

TYPED = "\0json:"  # starts a cell whose value is not text. No valid text holds a NUL.
BLOCK_ROWS = 20_000
_SAMPLE_ROWS = 200
_JOINED_BYTES = 16 << 20


class Row(NamedTuple):
    line: int
    cells: list[Any]
    problem: str | None = None  # why it could not be split

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Block(NamedTuple):
    lines: Longs
    columns: list[Cells]
    irregular: dict[int, Row]  # by line: rows with a problem, or of another width

    def row(self, at: int) -> Row:
        line = int(self.lines[at])
        return self.irregular.get(line) or Row(line, [cells[at].as_py() for cells in self.columns])

    def only(self, keep: Flags) -> Block:
        if keep.all():
            return self
        return Block(self.lines[keep], [some.filter(keep) for some in self.columns], self.irregular)


class Table(NamedTuple):
    """One way to read a file: with one separator, or one of its sheets."""

    description: str
    sample: list[Row]  # the first rows that are not blank
    # From the start each time, given the width and the columns whose values keep their types.
    blocks: Callable[[int, Collection[int]], Iterator[Block]]
    names: list[str] | None = None  # of the columns, where the format holds them apart


def sample_of(rows: Iterable[Row]) -> list[Row]:
    return list(islice((row for row in rows if row.filled), _SAMPLE_ROWS))


def blocks_of(rows: Iterable[Row], width: int) -> Iterator[Block]:
    for some in batched(rows, BLOCK_ROWS, strict=False):
        columns = islice(zip_longest([None] * width, *(row.cells for row in some)), width)
        yield Block(
            np.array([row.line for row in some]),
            [pa.array(cells[1:], pa.string()) for cells in columns],
            {row.line: row for row in some if row.problem or len(row.cells) != width},
        )


def joined(blocks: Iterable[Block]) -> Iterator[Block]:
    """A cell is parsed once for each block that it occurs in, so large blocks are faster."""
    remaining = iter(blocks)
    for first in remaining:
        some, size = [first], 0
        while size < _JOINED_BYTES and (block := next(remaining, None)):
            some.append(block)
            size += sum(cells.nbytes for cells in block.columns) + 500 * len(block.irregular)
        yield Block(
            np.concatenate([block.lines for block in some]),
            list(map(pa.concat_arrays, zip(*(block.columns for block in some), strict=True))),
            {line: row for block in some for line, row in block.irregular.items()},
        )
