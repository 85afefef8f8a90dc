"""Exporting a table as CSV that imports back to the same data."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from app.files.cells import write_cell
from app.files.output import csv_lines, open_output
from app.files.report import OnProgress
from app.records import Record
from app.records.spec import Column
from app.store.bulk_export import stream_table
from app.store.database import Database


def export_table(
    database: Database, record: Record, path: Path, on_progress: OnProgress = lambda *_: None
) -> int:
    """Returns the number of rows."""
    done = 0
    with open_output(path) as output, stream_table(database, record.name) as (total, chunks):
        output.write(csv_lines([[column.name for column in record.columns]]))
        for chunk in chunks:
            cells = map(_cells, record.columns, chunk, strict=True)
            output.write(csv_lines(zip(*cells, strict=True)))
            done += len(chunk[0])
            on_progress("Writing", done / total)
    return done


def _cells(column: Column, values: Sequence[Any]) -> Iterable[str]:
    if column.is_time:
        moments = np.datetime_as_string(np.array(values, "datetime64[us]"), timezone="UTC")
        return (moment.replace(".000000", "").replace("NaT", "") for moment in moments.tolist())
    return map({value: _cell(value) for value in set(values)}.__getitem__, values)


def _cell(value: str | float | bool | None) -> str:
    return repr(value).lower() if isinstance(value, bool | float) else write_cell(value or "")
