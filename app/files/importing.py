"""Importing a file: all of it is read and checked before the database is touched."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.arrays import Scale
from app.files.blocks import Row
from app.files.cells import write_cell
from app.files.kinds import Kind
from app.files.layout import Layout
from app.files.options import ReadOptions
from app.files.output import csv_lines, open_output
from app.files.reading import OnReject, read_file, refusal
from app.files.report import OnProgress, Report
from app.rules import now_microseconds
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
        records, report = read_file(path, kind, scale, options, on_reject, on_progress)
        if report.rows("rejected") and not (skip_bad_rows or dry_run):
            raise refusal(report, "Nothing was stored. --skip-bad-rows would load the other rows.")
        if report.rows("rejected") and not len(records):
            raise refusal(report, "No row is good, so nothing was stored.")
    if not len(records):
        return report
    stars = records.columns.get("rating")
    extremes = None if stars is None else Scale(stars.min(), stars.max())
    load = Load(kind.name, len(records), records.chunks, extremes, started)
    for outcome, tally in merge_rows(database, load, on_progress, dry_run=dry_run).items():
        report.count(outcome, *tally)
    return report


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
                stream.write(csv_lines([["line", "problem", *header]]))
            stream.write(csv_lines([map(write_cell, [str(row.line), problem, *row.cells])]))

        yield write
