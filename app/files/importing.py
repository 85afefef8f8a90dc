"""Importing a file: all of it is read and checked before the database is touched."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from pydantic_core import from_json

from app.arrays import Scale
from app.errors import InvalidInputError
from app.files.cells import write_cell
from app.files.collected import Collected, attribute_key
from app.files.kinds import Kind
from app.files.layout import Layout
from app.files.options import ReadOptions
from app.files.output import csv_lines, open_output
from app.files.reading import OnReject, read_file
from app.files.report import OnProgress, Report
from app.files.table import TYPED, Row
from app.records.items import ATTRIBUTE_COUNT_LIMIT, attributes_text
from app.rules import now_microseconds
from app.store.bulk_export import stored_attributes
from app.store.bulk_import import Load, merge_rows
from app.store.database import Database


def import_file(
    database: Database,
    kind: Kind,
    path: Path,
    options: ReadOptions,
    scale: Scale,
    *,
    skip_bad_rows: bool = False,
    rejects: Path | None = None,
    dry_run: bool = False,
    on_progress: OnProgress = lambda *_: None,
) -> Report:
    """Stores the whole file or nothing. Bad rows are an error, unless skipped or in a dry run."""
    started = now_microseconds()
    with _writing_rejects(rejects) as on_reject:
        rows, report = read_file(path, kind, scale, options, on_reject, on_progress)
        if report.misread or (report.rows("rejected") and not len(rows)):
            raise report.refusal(
                "Nothing was stored. So much of the file is bad that it may be misread, so its bad "
                "rows cannot be skipped."
            )
        if report.rows("rejected") and not (skip_bad_rows or dry_run):
            raise report.refusal("Nothing was stored. --skip-bad-rows would load the other rows.")
    if not len(rows):
        return report
    if options.attributes:
        _set_attributes(rows, options.attributes, stored_attributes(database))
    load = Load(kind.record, len(rows), rows.drain, started, int(rows.columns["line"].max()))
    if "rating" in (columns := rows.columns):
        load = load._replace(rating_range=Scale(columns["rating"].min(), columns["rating"].max()))
    if "type" in columns:
        load = load._replace(event_types=rows.names["type"][np.unique(columns["type"])].tolist())
    for outcome, tally in merge_rows(database, load, on_progress, dry_run=dry_run).items():
        report.count(outcome, *tally)
    return report


def _set_attributes(rows: Collected, names: Sequence[str], stored: Mapping[str, str]) -> None:
    """Like any other column, an attribute that the file lacks keeps its values."""
    texts = []
    for chunk in rows.chunks(["item_id", "attributes", *map(attribute_key, names)]):
        for item_id, whole, *values in zip(*chunk, strict=True):
            given = {name: got for name, got in zip(names, values, strict=True) if got is not None}
            merged = from_json(whole or stored.get(item_id, "{}")) | given
            kept = {name: value for name, value in merged.items() if value != ()}
            if len(kept) > ATTRIBUTE_COUNT_LIMIT:
                limit = ATTRIBUTE_COUNT_LIMIT
                raise InvalidInputError(f"Item {item_id} would have over {limit} attributes.")
            texts.append(attributes_text(kept))
    rows.columns["attributes"] = np.array(texts, object)


@contextmanager
def _writing_rejects(path: Path | None) -> Iterator[OnReject]:
    """The file has a header that `import` knows, and exists only if a row was rejected."""
    with ExitStack() as stack:
        stream = None

        def write(layout: Layout, row: Row, problem: str) -> None:
            nonlocal stream
            if path is None:
                return
            if stream is None:
                stream = stack.enter_context(open_output(path))
                names = {place: column for column, place in layout.places.items()}
                header = (names.get(at, f"column_{at + 1}") for at in range(layout.width))
                stream.write(csv_lines([map(write_cell, ["line", "problem", *header])]))
            cells = [(cell or "").removeprefix(TYPED) for cell in row.cells]
            stream.write(csv_lines([map(write_cell, [str(row.line), problem, *cells])]))

        yield write
