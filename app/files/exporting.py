"""Exporting a table as CSV that imports back to the same data."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from app.files.cells import write_cell
from app.files.kinds import Kind
from app.files.output import csv_lines, open_output
from app.files.report import OnProgress
from app.store.bulk_export import stream_table
from app.store.database import Database


def export_table(
    database: Database,
    kind: Kind,
    path: Path,
    on_progress: OnProgress = lambda *_: None,
) -> int:
    """Returns the number of rows."""
    names, done = list(kind.spellings), 0
    with open_output(path) as output, stream_table(database, kind.name) as (total, chunks):
        output.write(csv_lines([names]))
        for columns in chunks:
            cells = [_cells(name, column) for name, column in zip(names, columns, strict=False)]
            output.write(csv_lines(zip(*cells, strict=True)))
            done += len(columns[0])
            on_progress("Writing", done / total)
    return done


def _cells(name: str, column: Sequence[Any]) -> Iterable[str]:
    if name == "timestamp":
        moments = np.datetime_as_string(np.array(column, "datetime64[us]"), timezone="UTC")
        return (moment.replace(".000000", "") for moment in moments.tolist())
    return map({value: _cell(value) for value in set(column)}.__getitem__, column)


def _cell(value: str | float | bool | None) -> str:
    if isinstance(value, bool | float):
        return repr(value).lower()
    return write_cell(value or "")
