"""Formats whose cells have types: JSON Lines, Parquet and spreadsheets."""

import io
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic_core import from_json, to_json
lazy from pyarrow import parquet

from app.errors import InvalidInputError
from app.files.cells import PADDING, unguard
from app.files.source import Source, encoding_problem, printable
from app.files.table import BLOCK_ROWS, TYPED, Block, Cells, Row, Table, blocks_of, sample_of

_KEY_LIMIT = 1000


def as_text(value: object, typed: bool = False) -> str:
    """A `typed` cell keeps even the difference between 7 and "7"."""
    match value:
        case None:
            return ""
        case bytes():
            with suppress(UnicodeDecodeError):
                return as_text(value.decode(), typed)
        case date():
            return as_text(value.isoformat(), typed)
        case float() if value.is_integer() and abs(value) < 2**53:
            return as_text(int(value), typed)  # a column with gaps holds the id 7 as 7.0
        case float() if typed and np.isnan(value):
            return ""
        case Decimal():
            return as_text(int(value) if value == int(value) else float(value), typed)
    if typed or isinstance(value, bool | list | dict | bytes):
        return TYPED + to_json(value, fallback=str, bytes_mode="hex").decode()
    return str(value)


def json_table(source: Source, encoding: str) -> Table:
    def records() -> Iterator[dict[str, Any] | Row]:
        pieces = (io.StringIO(piece, newline=None) for piece in source.pieces(encoding))
        for line, text in enumerate(chain.from_iterable(pieces), 1):
            record: Any = None
            problem = encoding_problem(text, encoding)
            with suppress(ValueError):
                record = problem or (from_json(text) if text.strip() else {})
            problem = problem or "the line is not a JSON object"
            yield record if type(record) is dict else Row(line, [printable(text.strip())], problem)

    keys: dict[str, Any] = {}  # one may first appear on the last line
    for line, record in enumerate(records(), 1):
        keys.update(record if isinstance(record, dict) else {})
        if len(keys) > _KEY_LIMIT:
            raise InvalidInputError(f"By line {line:,} there are over {_KEY_LIMIT:,} field names.")
    if not keys:
        raise InvalidInputError("JSON must hold one object a line, as `jq -c '.[]'` writes it.")

    def rows(typed: Collection[int] = ()) -> Iterator[Row]:
        fields = [(key, at in typed) for at, key in enumerate(keys)]
        for line, got in enumerate(records(), 1):
            if isinstance(got, dict):
                got = Row(line, [as_text(got[k], keep) if k in got else None for k, keep in fields])
            yield got

    sample = [Row(row.line, [cell or "" for cell in row.cells]) for row in sample_of(rows())]
    description = f"{encoding} JSON Lines"
    return Table(description, sample, lambda size, typed: blocks_of(rows(typed), size), list(keys))


def parquet_table(source: Source) -> Table:
    names: list[str] = []

    def texts(column: Any, typed: bool) -> Cells:
        if pa.types.is_timestamp(column.type):  # Python's own times have no nanoseconds
            column = column.cast(pa.timestamp("us"), safe=False).cast(pa.string())
        elif pa.types.is_float32(column.type):  # so that 4.1 does not become 4.0999999
            column = column.cast(pa.string()).cast(pa.float64())
        if not typed and (pa.types.is_integer(column.type) or pa.types.is_string(column.type)):
            return column.cast(pa.string()).fill_null("")
        return pa.array([as_text(value, typed) for value in column.to_pylist()], pa.string())

    def blocks(_width: int = 0, typed: Collection[int] = ()) -> Iterator[Block]:
        try:
            with source.open() as stream:
                file, done = parquet.ParquetFile(stream), 0
                names[:] = file.schema_arrow.names
                for batch in filter(len, file.iter_batches(BLOCK_ROWS)):
                    columns = [texts(some, at in typed) for at, some in enumerate(batch.columns)]
                    yield Block(np.arange(len(batch)) + done + 1, columns, {})
                    done += len(batch)
                    source.share_read = done / file.metadata.num_rows
        except (pa.ArrowException, OverflowError) as error:
            raise InvalidInputError(f"The Parquet file cannot be read: {error}") from error

    sample = sample_of(block.row(at) for block in blocks() for at in range(len(block.lines)))
    return Table("Parquet", sample, blocks, names)


def sheet_tables(source: Source, wanted: str | None) -> dict[str, Table]:
    with tempfile.NamedTemporaryFile() as copy, source.open() as stream:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        script = str(Path(__file__).with_name("workbook.py"))
        command = [sys.executable, "-P", script, copy.name, *([wanted] if wanted else [])]
        done = subprocess.run(command, capture_output=True)
    if done.returncode:
        raise InvalidInputError(
            "The workbook is damaged, or needs far more memory than its size explains, as when a "
            "cell lies far from the others. Delete such cells, or save the sheet as CSV."
        )
    if isinstance(sheets := pickle.loads(done.stdout), str):
        raise InvalidInputError(sheets)

    def table(name: str, parts: list[bytes]) -> Table:
        def rows() -> Iterator[Row]:
            for at, part in enumerate(parts):
                source.share_read = at / len(parts)
                for line, values in pickle.loads(part):
                    yield Row(line, [unguard(as_text(value).strip(PADDING)) for value in values])

        return Table(f"sheet {name!r}", sample_of(rows()), lambda size, _: blocks_of(rows(), size))

    return {name: table(name, parts) for name, parts in sheets.items() if parts}
