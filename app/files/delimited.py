"""Text with separators. Arrow reads the tidy stretches, and the csv module all others."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from app.files.cells import PADDING, in_quotes, read_bare_cell, unguard
from app.files.source import LINE_LIMIT, Source, encoding_problem, printable
from app.files.table import Block, Row, Table, blocks_of, sample_of

# In the order of preference where a file fits several equally well.
SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}

_STAND_IN = "\x1f"  # for a separator such as `::`, since both libraries need a single byte
csv.field_size_limit(LINE_LIMIT)


def delimited_table(source: Source, encoding: str, name: str) -> Table:
    def reader() -> Splitter:
        return Splitter(source.pieces(encoding), SEPARATORS.get(name, name), encoding)

    def blocks(width: int, _typed: Collection[int]) -> Iterator[Block]:
        return reader().blocks(width)

    return Table(f"{encoding} text, {name}-separated", sample_of(reader().rows()), blocks)


class Splitter:
    def __init__(self, pieces: Iterator[str], separator: str, encoding: str) -> None:
        self._separator, self._encoding = separator, encoding
        self._mark = separator if len(separator.encode()) == 1 else _STAND_IN
        self._pieces = (piece.replace(separator, self._mark) for piece in pieces)
        self._waiting: deque[str] = deque()
        self._line = 1
        self._width = 0  # of the table, or while that is unknown, of the row before

    def rows(self) -> Iterator[Row]:
        for piece in self._pieces:
            for row in self._rows_of(piece):
                self._width = len(row.cells)
                yield row

    def blocks(self, width: int) -> Iterator[Block]:
        self._width = width
        for piece in self._pieces:
            if not self._is_tidy(piece, width):
                yield from blocks_of(self._rows_of(piece), width)
                continue
            names = list(map(str, range(width)))
            table = arrow_csv.read_csv(
                pa.py_buffer(piece.encode()),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=4 * len(piece), column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=self._mark),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
            lines = np.arange(len(table)) + self._line
            yield Block(lines, [some.combine_chunks() for some in table.columns], {})
            self._line += len(lines)

    def _is_tidy(self, piece: str, width: int) -> bool:
        """One full row a line, and no cell that needs more than its quotes taken off."""
        if not 1 < width <= 100 or encoding_problem(piece, self._encoding):
            return False
        mark = f"\\x{ord(self._mark):02x}"
        edge = rf"""[^{mark}"'\\\r\n{PADDING}]"""
        bare = rf'{edge}(?:[^{mark}"\t\r\n]*{edge})?'
        quoted = rf'"(?:[^"\'\r\n{_STAND_IN}][^"\r\n{_STAND_IN}]*)?"'
        cell = f"(?:{bare}|{quoted})" + "?" * (self._mark != " ")
        pattern = rf"\A(?:{cell}(?:{mark}{cell}){{{width - 1}}}(?:\r?\n|\z))+\z"
        return bool(compute.match_substring_regex(piece, pattern).as_py())

    def _rows_of(self, piece: str) -> Iterator[Row]:
        self._waiting.extend(io.StringIO(piece, newline=""))
        while self._waiting:
            taken: list[str] = []
            cells = self._standard(self._lines(taken))
            if len(taken) > 1 and (cells is None or self._are_rows(taken)):
                self._waiting.extendleft(reversed(taken[1:]))
                cells, taken = None, taken[:1]
            text = "".join(taken)
            problem = None
            if cells is None:
                cells, problem = self._lenient(text.rstrip("\r\n"))
            cells = [
                unguard(cell if '"' in text and in_quotes(cell) in text else read_bare_cell(cell))
                for cell in cells
            ]
            if self._mark == _STAND_IN:
                cells = [cell.replace(_STAND_IN, self._separator) for cell in cells]
            if undecoded := encoding_problem(text, self._encoding):
                cells = list(map(printable, cells))
            yield Row(self._line, cells, undecoded or problem)
            self._line += len(taken)

    def _lines(self, taken: list[str]) -> Iterator[str]:
        """As many as one row needs: a quoted cell may run on into the next piece."""
        spaced = self._mark == " "
        while True:
            if not self._waiting:
                self._waiting.extend(io.StringIO(next(self._pieces, ""), newline=""))
            if not self._waiting:
                return
            taken.append(line := self._waiting.popleft())
            yield line.replace("\t", " ").rstrip(" \r\n") + "\n" if spaced else line

    def _standard(self, lines: Iterator[str], escape: str | None = None) -> list[str] | None:
        with suppress(csv.Error, ValueError):  # the latter if a backslash is the separator
            mark = self._mark
            return next(
                csv.reader(
                    lines, delimiter=mark, escapechar=escape, skipinitialspace=True, strict=True
                )
            )
        return None

    def _lenient(self, line: str) -> tuple[list[str], str | None]:
        """For padding after a quote, MySQL's backslashes, and quotes that are just text."""
        padding = PADDING.replace(self._mark, "")
        unpadded = re.sub(rf'"[{padding}]++(?={re.escape(self._mark)}|$)', '"', line)
        for escape in (None, "\\"):
            if cells := self._standard(iter([unpadded]), escape):
                return cells, None
        cells = line.split(self._mark)
        unclosed = any(cell.lstrip()[:1] == '"' and cell.count('"') % 2 for cell in cells)
        # Where titles may hold the separator, a quote that is left open hides where they end.
        return (
            cells,
            "a quotation mark is never closed" if unclosed and self._mark in ",; " else None,
        )

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether two stray quotes enclose whole rows, rather than a cell of several lines."""
        rows = [line.split(self._mark) for line in lines if line.strip()]
        # Prose has commas too, so there each line must also start with something like an id.
        keyed = self._mark not in ",;" or all(re.fullmatch(r"\S*\d\S*", row[0]) for row in rows)
        return keyed and all(len(row) == (self._width or len(rows[0])) > 1 for row in rows)
