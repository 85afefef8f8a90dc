"""Formats whose cells have types: JSON Lines, Parquet and spreadsheets."""

import io
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from app.errors import InvalidInputError
from app.files.blocks import OMITTED, Block, NotText, Row, Table, first_rows
from app.files.cells import PADDING, unguard
from app.files.source import Source

BLOCK_ROWS = 20_000
_KEY_LIMIT = 1000


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if value is None:
        return ""
    if isinstance(value, float):  # a spreadsheet, or a column with gaps, holds the id 7 as 7.0
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    if isinstance(value, bool | list | dict | bytes):
        return NotText(to_json(value, fallback=str, bytes_mode="hex").decode())
    return str(value)


def json_table(source: Source, encoding: str) -> Table:
    def records() -> Iterator[tuple[int, str, Any]]:
        pieces = (io.StringIO(piece, newline=None) for piece in source.pieces(encoding))
        for line, text in enumerate(chain.from_iterable(pieces), 1):
            try:
                yield line, text, from_json(text) if text.strip() else {}
            except ValueError:
                yield line, text, None

    keys: dict[str, Any] = {}  # one may first appear on the last line
    for line, _, record in records():
        keys.update(record if isinstance(record, dict) else {})
        if len(keys) > _KEY_LIMIT:
            raise InvalidInputError(f"By line {line:,} there are over {_KEY_LIMIT:,} field names.")
    if not keys:
        raise InvalidInputError("JSON must hold one object a line, as `jq -c '.[]'` writes it.")

    def blocks() -> Iterator[Block]:
        remaining = records()
        while some := list(islice(remaining, BLOCK_ROWS)):
            rows, broken = [], {}
            for at, (line, text, record) in enumerate(some):
                if isinstance(record, dict):
                    rows.append(Row(line, [as_text(record.get(key, OMITTED)) for key in keys]))
                else:
                    rows.append(Row(line, [text.strip()]))
                    broken[at] = "the line is not a JSON object"
            yield Block.of(rows, broken)

    return Table(f"{encoding} JSON Lines", blocks, first_rows(blocks()), list(keys))


def parquet_table(source: Source) -> Table:
    try:
        import pyarrow as arrow
        from pyarrow import parquet
    except ImportError:
        raise InvalidInputError("Parquet needs `pip install 'tastemaker[parquet]'`.") from None
    names: list[str] = []

    def texts(column: Any) -> list[str]:
        if arrow.types.is_timestamp(column.type):  # Python's own times have no nanoseconds
            column = column.cast(arrow.timestamp("us"), safe=False).cast(arrow.string())
        elif arrow.types.is_integer(column.type) or arrow.types.is_float32(column.type):
            column = column.cast(arrow.string())
        return list(map(as_text, column.to_pylist()))

    def blocks() -> Iterator[Block]:
        try:
            with source.open() as stream:
                file, done = parquet.ParquetFile(stream), 0
                names[:] = file.schema_arrow.names
                for batch in filter(len, file.iter_batches(BLOCK_ROWS)):
                    cells = chain.from_iterable(zip(*map(texts, batch.columns), strict=True))
                    lines = np.arange(len(batch)) + done + 1
                    done += len(batch)
                    source.share_read = done / file.metadata.num_rows
                    yield Block(lines, np.full(len(batch), len(names)), list(cells))
        except (arrow.ArrowException, OverflowError) as error:
            raise InvalidInputError(f"The Parquet file cannot be read: {error}") from error

    return Table("Parquet", blocks, first_rows(blocks()), names)


def sheet_tables(source: Source, wanted: str | None) -> dict[str, Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if wanted is not None and wanted not in book.sheet_names:
            raise InvalidInputError(f"--sheet must be one of {', '.join(book.sheet_names)}.")
        names = book.sheet_names if wanted is None else [wanted]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise InvalidInputError(
            f"The file is no readable spreadsheet ({error}). If it is an archive, unpack it first."
        ) from error

    def blocks(sheet: Any) -> Iterator[Block]:
        rows = (
            Row(line, [unguard(as_text(value).strip(PADDING)) for value in values])
            for line, values in enumerate(sheet.iter_rows(), 1)
        )
        while some := list(islice(rows, BLOCK_ROWS)):
            source.share_read = some[-1].line / (sheet.total_height + 1)
            yield Block.of(some)

    return {
        sheet.name: Table(
            f"sheet {sheet.name!r}", partial(blocks, sheet), first_rows(blocks(sheet))
        )
        for sheet in sheets
        if sheet.height
    }
