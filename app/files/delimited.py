"""Text with separators. The csv module cannot split on `::`, or tell which cells had quotes."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import repeat

import numpy as np

from app.files.blocks import Block, Row, Table, first_rows
from app.files.cells import DATABASE_NULL, PADDING, read_bare_cell, unguard
from app.files.source import LINE_LIMIT, Source, count_line_ends

# In the order of preference where a file fits several equally well.
SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}

_SAMPLE_SIZE = 1 << 14
_UNCLOSED = "a quotation mark is never closed"


def delimited_tables(source: Source, encoding: str, separator: str | None) -> list[Table]:
    """The file as each separator would split it."""
    start = next(source.pieces(encoding), "")
    if (cut := re.compile("[\r\n]").search(start, _SAMPLE_SIZE)) is not None:
        start = start[: cut.end()]
    marks = SEPARATORS if separator is None else {separator: SEPARATORS.get(separator, separator)}

    def blocks(mark: str) -> Iterator[Block]:
        return split_text(source.pieces(encoding), mark)

    return [
        Table(
            f"{encoding} text, {name}-separated",
            partial(blocks, mark),
            first_rows(split_text([start], mark)),
        )
        for name, mark in marks.items()
    ]


def split_text(pieces: Iterable[str], separator: str) -> Iterator[Block]:
    line, left_over = 1, ""
    for piece in filter(None, pieces):
        text, left_over = left_over + piece, ""
        block = _split_simply(text, separator, line)
        if block is None:
            block, left_over = _split_quoted(text, separator, line, more=True)
        line += count_line_ends(text) - count_line_ends(left_over)
        if len(block.lines):
            yield block
    if left_over:
        yield _split_quoted(left_over, separator, line, more=False)[0]


def _split_simply(text: str, separator: str, line: int) -> Block | None:
    """Several times faster, but None if a cell holds a separator, a line end or a quote."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removesuffix("\n")
    if separator == " ":
        text = re.sub("[ \t]+", " ", text) if "\t" in text or "  " in text else text
        text = text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
    lines = text.split("\n")
    widths = np.fromiter(map(str.count, lines, repeat(separator)), np.int64, len(lines)) + 1
    cells = text.replace(separator, "\n").split("\n")
    if any(mark in text for mark in ('"', DATABASE_NULL, *PADDING) if mark != separator):
        cells = [
            cell[1:-1] if cell[:1] == '"' == cell[1:][-1:] else read_bare_cell(cell)
            for cell in cells
        ]
        if '"' in "".join(cells):
            return None
    if "'" in text:
        cells = list(map(unguard, cells))
    return Block(np.arange(line, line + len(lines)), widths, cells)


@cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    """Groups: a quoted cell, one with backslashes before its quotes, a bare one, the separator."""
    pad = f"[{PADDING.replace(separator, '')}]*+"
    mark = re.escape(separator)
    before = after = pad
    if separator == " ":
        mark, before, after = r"[ \t]++(?![\r\n]|\Z)", r"[ \t]*+", r"(?:[ \t]++(?=[\r\n]|\Z))?"
    quoted = r'"((?:[^"]++|"")*+)"|"((?:[^"\\\r\n]++|\\.)*+)"'
    bare = rf"((?:(?!{mark})[^\r\n])*+)"
    return re.compile(rf"(?:{before}(?:{quoted}){after}|{before}{bare})(?:({mark})|\r\n|\r|\n|\Z)")


def _split_quoted(text: str, separator: str, line: int, *, more: bool) -> tuple[Block, str]:
    """Also returns the text from a row on whose open quote the next piece may close."""
    rows: list[Row] = []
    broken: dict[int, str] = {}
    cells: list[str] = []
    row_start = 0
    for found in _cell_pattern(separator).finditer(text):
        if row_start == len(text):
            break
        quoted, backslashed, bare, goes_on = found.groups()
        if quoted is not None:
            cell = quoted.replace('""', '"')
        elif backslashed is not None:
            cell = re.sub(r'\\(["\\])', r"\1", backslashed)
        else:
            cell = read_bare_cell(bare)
            if bare[:1] == '"' and bare.count('"') % 2:
                if more and len(text) - row_start < LINE_LIMIT:
                    broken.pop(len(rows), None)
                    return Block.of(rows, broken), text[row_start:]
                broken[len(rows)] = _UNCLOSED
        cells.append(unguard(cell))
        if goes_on is None:
            rows.append(Row(line, cells))
            line += count_line_ends(text[row_start : found.end()])
            cells, row_start = [], found.end()
    return Block.of(rows, broken), ""
