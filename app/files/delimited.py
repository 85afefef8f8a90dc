"""Text with separators. The csv module cannot split on `::`, or tell which cells had quotes."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat

import numpy as np

from app.arrays import Longs
from app.files.blocks import Block, Table, first_rows
from app.files.cells import DATABASE_NULL, PADDING, read_bare_cell, unguard
from app.files.source import LINE_LIMIT, Source, count_line_ends

# In the order of preference where a file fits several equally well.
SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}

_SAMPLE_SIZE = 1 << 14
_SET_ASIDE = "\ud800"  # half a character, which no decoded text holds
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
        text = left_over + piece
        block = _split(text, separator, line)
        block, left_over = _hold_back(block, text, line) if block.broken else (block, "")
        line += count_line_ends(text) - count_line_ends(left_over)
        if len(block.lines):
            yield block
    if left_over:
        yield _split(left_over, separator, line)


def _hold_back(block: Block, text: str, line: int) -> tuple[Block, str]:
    """The next piece may close an open quote, so the text from that row on waits for it."""
    starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
    for at in sorted(block.broken):
        if len(text) - (start := starts[block.lines[at] - line]) < LINE_LIMIT:
            return block.only(block.lines < block.lines[at]), text[start:]
    return block, ""


def _split(text: str, separator: str, line: int) -> Block:
    """With the quoted cells set aside, the rest splits with no loop over cells or rows."""
    text, quoted = _set_quoted_aside(text, separator)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removesuffix("\n")
    if separator == " ":
        text = re.sub("[ \t]+", " ", text) if "\t" in text or "  " in text else text
        text = text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
    rows = text.split("\n")
    lines = np.arange(line, line + len(rows))
    widths = _occurrences(rows, separator) + 1
    cells = text.replace(separator, "\n").split("\n")
    if any(mark in text for mark in ('"', DATABASE_NULL, *PADDING) if mark != separator):
        cells = list(map(read_bare_cell, cells))
    broken = {}
    if '"' in text:
        unclosed = [cell[:1] == '"' and cell.count('"') % 2 == 1 for cell in cells]
        broken = dict.fromkeys(np.repeat(range(len(rows)), widths)[unclosed].tolist(), _UNCLOSED)
    if quoted:
        take = iter(quoted).__next__
        cells = [take() if cell == _SET_ASIDE else cell for cell in cells]
    if count_line_ends(inside := "".join(quoted)):
        ends_before = np.cumsum([0, *map(count_line_ends, quoted)])
        lines[1:] += ends_before[np.cumsum(_occurrences(rows, _SET_ASIDE))[:-1]]
    if "'" in text or "'" in inside:
        cells = list(map(unguard, cells))
    return Block(lines, widths, cells, broken)


def _occurrences(rows: list[str], mark: str) -> Longs:
    return np.fromiter(map(str.count, rows, repeat(mark)), np.int64, len(rows))


def _set_quoted_aside(text: str, separator: str) -> tuple[str, list[str]]:
    if '"' not in text:
        return text, []
    mark, pad = re.escape(separator), f"[{PADDING.replace(separator, '')}]*+"
    if separator == " ":
        mark, pad = r"[ \t]", ""
    # A quote inside is doubled, or else has a backslash before it, as MySQL writes it.
    cell = r'"([^"]*+(?:""[^"]*+)*+)"|"((?:[^"\\\r\n]++|\\.)*+)"'
    parts = re.split(rf"(?:(?<={mark})|(?<![^\r\n])){pad}(?:{cell}){pad}(?={mark}|[\r\n]|\Z)", text)
    return _SET_ASIDE.join(parts[::3]), [
        doubled.replace('""', '"') if escaped is None else re.sub(r'\\(["\\])', r"\1", escaped)
        for doubled, escaped in zip(parts[1::3], parts[2::3], strict=True)
    ]
