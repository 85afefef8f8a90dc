"""Reading a file into valid rows that repeat no key."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.arrays import Flags, Scale
from app.errors import InvalidInputError
from app.files.blocks import Block, Row, Table
from app.files.formats import open_table
from app.files.kinds import Kind
from app.files.layout import Layout, find_layout
from app.files.options import ReadOptions
from app.files.records import Collector, Records
from app.files.report import LINES_SHOWN, OnProgress, Report
from app.files.source import open_source
from app.files.times import NO_TIME, Times
from app.files.values import ColumnReader, Faults, Ids, ItemField, Stars, Weights
from app.rules import from_microseconds

OnReject = Callable[[Layout, Row, str], None]


def read_file(
    path: Path,
    kind: Kind,
    scale: Scale | None,
    options: ReadOptions,
    on_reject: OnReject = lambda *_: None,
    on_progress: OnProgress = lambda *_: None,
) -> tuple[Records, Report]:
    """Bad rows are left out and reported. A file that cannot be read at all is an error."""
    with open_source(path) as source:
        table = open_table(source, kind, options)
        reader = _Reader(table, kind, scale, options, on_reject)
        for block in table.blocks():
            reader.take(block)
            on_progress("Reading", source.share_read)
    return reader.finish(), reader.report


def refusal(report: Report, *last_words: str) -> InvalidInputError:
    bad = report.rows("rejected")
    heading = "1 row is bad:" if bad == 1 else f"{bad:,} rows are bad:"
    return InvalidInputError("\n".join([heading, *report.trouble(), *report.notes, *last_words]))


class _Reader:
    def __init__(
        self,
        table: Table,
        kind: Kind,
        scale: Scale | None,
        options: ReadOptions,
        on_reject: OnReject,
    ) -> None:
        self._kind, self._on_reject = kind, on_reject
        self._layout = layout = find_layout(table, kind, options)
        self.report = Report([f"Read as {table.description}", *layout.notes])
        self._collector = Collector()
        self._ids = {column: Ids() for column in kind.key}
        if kind.name == "trust":  # one numbering, so that a self-edge shows
            self._ids["trustee_id"] = self._ids["truster_id"]
        self._stars = Stars(scale)
        self._times = _times_of(table, layout, options)
        # An export's categories come back exactly as they went out.
        exported = table.names is None and layout.header == list(kind.spellings)
        readers: dict[str, ColumnReader] = {
            **self._ids,
            "rating": self._stars,
            "timestamp": self._times,
            "weight": Weights(),
            **{name: ItemField(name, exported) for name in ("title", "categories", "available")},
        }
        self._readers = {column: readers[column] for column in kind.spellings}

    def take(self, block: Block) -> None:
        layout = self._layout
        blank, above = block.empty_rows(), block.lines < layout.first_line
        above[self._repeated_headers(block)] = True
        self._count("blank", block, blank)
        self._count("header", block, above & ~blank)
        keep = ~(above | blank)
        if not keep.all():  # so that a title counts for nothing, not even the range of ratings
            block, keep = block.only(keep), keep[keep]
        if not len(keep):
            return
        values: dict[str, NDArray[Any]] = {}
        faults: Faults = {}
        for column, reader in reversed(self._readers.items()):
            if column in layout.places:
                values[column], found = reader.read(block.column(layout.places[column]))
                faults.update({at: f"{column} {fault}" for at, fault in found.items()})
        faults |= self._misshapen(block, faults) | dict(block.broken)
        for at in sorted(faults):
            keep[at] = False
            self._reject(block.row(at), faults[at])
        self._count("short", block, keep & (block.widths < layout.width))
        if self._kind.name == "trust":
            loops = keep & (values["truster_id"] == values["trustee_id"])
            self._count("self-edge", block, loops)
            keep &= ~loops
        self._collector.add(block.lines[keep], {name: some[keep] for name, some in values.items()})

    def _repeated_headers(self, block: Block) -> list[int]:
        header, place = self._layout.header, self._layout.places[self._kind.key[0]]
        if header is None or header[place] not in (cells := block.column(place)):
            return []
        alike = (at for at, cell in enumerate(cells) if cell == header[place])
        return [at for at in alike if block.row(at).cells == header]

    def _misshapen(self, block: Block, faults: Faults) -> Faults:
        width = self._layout.width
        found = {
            at: f"{fault} (expected {width} cells, found {block.widths[at]})"
            for at, fault in faults.items()
            if block.widths[at] < width
        }
        if width > 1:  # a footer would otherwise pass for an item
            lone = np.flatnonzero(block.widths == 1).tolist()
            found |= dict.fromkeys(lone, f"expected {width} cells, found 1")
        for at in np.flatnonzero(block.widths > width).tolist():
            if any(block.row(at).cells[width:]):
                found[at] = (
                    f"expected {width} cells, found {block.widths[at]}; "
                    "put quotes around a cell that holds the separator"
                )
        return found

    def _reject(self, row: Row, problem: str) -> None:
        if not row.filled:
            self.report.count("blank", 1, [row.line])
            return
        self.report.reject(row.line, problem)
        self._on_reject(self._layout, row, problem)

    def _count(self, outcome: str, block: Block, rows: Flags) -> None:
        self.report.count(outcome, int(rows.sum()), block.lines[rows][:LINES_SHOWN])

    def finish(self) -> Records:
        records = self._collector.settle(self._ids, self.report)
        found, scale = self._stars.found, self._stars.scale
        if found.low < scale.low or found.high > scale.high:
            self.report.advice.append(
                f"The file's ratings run from {found.low:g} to {found.high:g}. "
                f"If that is your scale, set TASTEMAKER_RATING_MIN={found.low:g} and "
                f"TASTEMAKER_RATING_MAX={found.high:g}."
            )
        if (short := self.report.counts.pop("short", None)) and short.rows:
            self.report.notes.append(f"Rows whose last cells are missing: {short.rows:,} ({short})")
        times = records.columns.get("timestamp", np.empty(0, np.int64))
        if (given := times != NO_TIME).any():
            ends = times.min(), times.max(where=given, initial=times.min())
            first, last = (from_microseconds(int(end)).date() for end in ends)
            style = f", read as {self._times.style} dates" * (self._times.style is not None)
            self.report.notes.append(f"Times: {first} to {last}{style}")
        for column, ids in records.ids.items():
            if mangled := re.search(r"^\d+\.(0|\d+[Ee]\+\d\d)$", "\n".join(ids), re.MULTILINE):
                self.report.notes.append(
                    f"Warning: the {column} {mangled[0]} looks like a number that another program "
                    "rewrote. Ids are text, so it matches only the same spelling."
                )
        return records


def _times_of(table: Table, layout: Layout, options: ReadOptions) -> Times:
    place = layout.places.get("timestamp", layout.width)

    def whole() -> Iterator[list[str]]:
        return (block.column(place) for block in table.blocks())

    rows = (row.cells for row in table.sample if row.line >= layout.first_line)
    return Times(options.dates, [cell for row in rows for cell in row[place:][:1]], whole)
