"""Reading a file into valid rows that repeat no key."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pydantic import TypeAdapter, ValidationError

from app import rules
from app.arrays import Flags, Scale
from app.errors import InvalidInputError
from app.files import item_fields, sense
from app.files.collected import Collected, Collector, attribute_key
from app.files.formats import open_table
from app.files.headers import SKIP, columns_error
from app.files.kinds import EVENTS, ITEMS, Kind, kind_of_one_type
from app.files.layout import Layout, find_layout
from app.files.options import ReadOptions
from app.files.report import LINES_SHOWN, OnProgress, Report
from app.files.source import open_source
from app.files.table import Block, Row, Table, joined
from app.files.times import NO_TIME, Times
from app.files.values import ColumnReader, Stars, Vocabulary, parse_weight, read_distinct, shorten
from app.records.events import TYPE_COUNT_LIMIT, EventType
from app.records.items import AttributeName

type OnReject = Callable[[Layout, Row, str], None]

_TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Sum")
_MANGLED_NUMBER = re.compile(r"^\d+\.(0|\d+[Ee]\+\d\d)$", re.MULTILINE)


def read_file(
    path: Path,
    kind: Kind,
    scale: Scale | None,
    options: ReadOptions,
    on_reject: OnReject = lambda *_: None,
    on_progress: OnProgress = lambda *_: None,
) -> tuple[Collected, Report]:
    """Bad rows are left out and reported. A file that cannot be read at all is an error."""
    _check_options(kind, options)
    if options.type is not None:
        kind = kind_of_one_type(kind)
    with open_source(path) as source:
        reader = _Reader(open_table(source, kind, options), kind, scale, options)
        for block in joined(reader.data(reader.report)):
            reader.take(block, on_reject)
            on_progress("Reading", source.share_read)
    pa.default_memory_pool().release_unused()  # sorting is about to need it
    return reader.finish(), reader.report


def _check_options(kind: Kind, options: ReadOptions) -> None:
    if options.type is not None and kind is not EVENTS:
        raise InvalidInputError("--type is for events.")
    if (options.attributes or options.category_separator) and kind is not ITEMS:
        raise InvalidInputError("--attributes and --category-separator are for items.")
    if taken := set(options.attributes) & {*kind.spellings, SKIP}:
        raise InvalidInputError(f"--attributes: {min(taken)} is a column of its own.")
    given = [("--type", EventType, name) for name in [options.type] if name is not None]
    for option, rule, name in given + [
        ("--attributes", AttributeName, n) for n in options.attributes
    ]:
        try:
            TypeAdapter(rule).validate_python(name)
        except ValidationError as error:
            raise InvalidInputError(f"{option} {name!r}: {error.errors()[0]['msg']}.") from None


class _Reader:
    def __init__(self, table: Table, kind: Kind, scale: Scale | None, options: ReadOptions) -> None:
        self._table, self._kind, self._options = table, kind, options
        self._layout = layout = find_layout(table, kind, options)
        self._sample = [row for row in table.sample if row.line >= layout.first_line]
        self.report = Report([f"Read as {table.description}", *layout.notes])
        # The first release's export of items ends after four columns.
        self._exported = table.names is None and layout.header in (
            list(kind.spellings),
            list(kind.spellings)[:4],
        )
        if options.type is not None and "type" in layout.places:
            raise InvalidInputError("--type is for a file without a column of types.")
        if unplaced := set(options.attributes) - set(layout.places):
            raise InvalidInputError(f"--columns must also name the attribute {min(unplaced)}.")
        if not self._exported:
            sense.refuse_lists_of_ids(kind, self._sample, layout.places)
        self._collector = Collector(kind.record, self.report)
        # One numbering for both ends of an edge, so that a self-edge shows.
        ids = {"user": Vocabulary(rules.Id), "item": Vocabulary(rules.Id)}
        self._vocabularies = {
            column.name: ids[column.refers] if column.refers else Vocabulary(EventType)
            for column in kind.record.key
            if not column.is_time
        }
        self._stars = Stars(scale)
        self._times: dict[str, Times] = {}
        self._gather = False
        self._readers = {name: self._reader(name, at) for name, at in layout.places.items()}
        untimed = kind.record is EVENTS.record and "timestamp" not in layout.places
        self._left_out = {
            at: sense.LeftOut(kind, at, layout.header[at] if layout.header else None, untimed)
            for at in range(layout.width)
            if at not in layout.roles
        }

    def _reader(self, name: str, at: int) -> ColumnReader:
        def whole() -> Iterator[str]:
            for block in self.data(Report()):
                yield from block.columns[at].unique().drop_null().to_pylist()

        if name in self._options.attributes:
            as_text = name in self._options.text_attributes
            parse, type_name = item_fields.attribute_parser(whole(), as_text)
            self.report.notes.append(f"Attribute {name}: {type_name}")
        elif name in self._vocabularies:
            return self._vocabularies[name].read
        elif name == "rating":
            return self._stars.read
        elif name == "weight":
            return partial(read_distinct, parse_weight, np.float64)
        elif name == "categories":
            separator = self._options.category_separator
            if separator is None and not self._exported:
                separator, self._gather = item_fields.find_category_separator(whole())
            if separator not in (None, rules.CATEGORY_SEPARATOR):
                self.report.notes.append(f"Categories are split at {separator!r}")
            elif self._gather and any("," in cell for cell in whole()):
                self.report.notes.append(
                    "Warning: commas in categories are kept. --category-separator , splits at them."
                )
            parse = partial(item_fields.parse_categories, separator)
        elif name in item_fields.FIELD_PARSERS:
            parse = item_fields.FIELD_PARSERS[name]
        else:
            self._times[name] = Times(self._options.dates, sense.cells_at(self._sample, at), whole)
            return self._times[name].read
        return partial(read_distinct, parse, object)

    def data(self, report: Report) -> Iterator[Block]:
        """The blocks, without blank rows, titles and headers."""
        layout, places, options = self._layout, self._layout.places, self._options
        owner = places[self._kind.record.ids[0]]
        typed = {places[name] for name in options.attributes if name not in options.text_attributes}
        spaced = self._table.description.endswith("space-separated")
        marks = ["", "#", "%", *_TOTALS, *(layout.header or [])[owner:][:1]]
        for block in self._table.blocks(layout.width, typed):
            skipped = block.lines < layout.first_line
            blank = np.zeros_like(skipped)
            suspects = compute.is_in(block.columns[owner].fill_null(""), pa.array(marks))
            for at in np.flatnonzero(suspects).tolist():
                row = block.row(at)
                first, second = [*row.cells[owner:], None, None][:2]
                total = first in _TOTALS and second == "" and not self._exported
                blank[at] = not row.filled
                skipped[at] |= (
                    row.cells == layout.header or total or (spaced and first in ("#", "%"))
                )
            _count(report, "blank", block, blank)
            _count(report, "header", block, skipped & ~blank)
            if not (skipped | blank).all():
                yield block.only(~(skipped | blank))

    def take(self, block: Block, on_reject: OnReject) -> None:
        values = {}
        faults: dict[int, str] = {}
        for name, read in reversed(self._readers.items()):
            key = attribute_key(name) if name in self._options.attributes else name
            values[key], found = read(block.columns[self._layout.places[name]])
            faults |= {at: f"{name} {fault}" for at, fault in found.items()}
        if self._options.type is not None:
            code = self._vocabularies["type"][self._options.type]
            values["type"] = np.full(len(block.lines), code, np.int32)
        for at in np.flatnonzero(np.isin(block.lines, list(block.irregular))).tolist():
            if problem := self._shape_problem(block.row(at), faults.get(at)):
                faults[at] = problem
        keep = np.ones(len(block.lines), np.bool_)
        for at in sorted(faults):
            keep[at] = False
            self.report.reject(int(block.lines[at]), faults[at])
            on_reject(self._layout, block.row(at), faults[at])
        for at, watcher in self._left_out.items() if keep.any() else ():
            watcher.check(block.columns[at].filter(keep))
        if len(people := self._kind.record.naming("user")) == 2:
            loops = keep & (values[people[0]] == values[people[1]])
            _count(self.report, "self-edge", block, loops)
            keep &= ~loops
        self._collector.add(block.lines[keep], {name: some[keep] for name, some in values.items()})

    def _shape_problem(self, row: Row, fault: str | None) -> str | None:
        width = self._layout.width
        expected = f"expected {width} cells, found {len(row.cells)}"
        if row.problem or len(row.cells) == 1:  # a footer would otherwise pass for an item
            return row.problem or expected
        if any(row.cells[width:]):
            return f"{expected}; put quotes around a cell that holds the separator"
        if len(row.cells) < width and fault is None:
            self.report.count("short", 1, [row.line])
        return f"{fault} ({expected})" if fault and len(row.cells) < width else fault

    def finish(self) -> Collected:
        kind, report = self._kind, self.report
        if len(self._vocabularies.get("type", ())) > TYPE_COUNT_LIMIT:
            raise columns_error(kind, f"The file has over {TYPE_COUNT_LIMIT} types of event.")
        rows = self._collector.settle(self._vocabularies, self._gather)
        if self._layout.header is None and self._options.columns is None:
            sense.refuse_one_target(kind, rows.columns)
        report.advice += self._stars.advice()
        good = len(rows) + report.rows("repeated") + report.rows("self-edge")
        bad = report.rows("rejected") - self._stars.unrated
        # A few typing errors must not condemn a small file.
        report.misread = bad > max(good, 2) or self._stars.above > max(good / 10, min(good, 2), 1)
        if (short := report.counts.pop("short", None)) is not None:
            report.notes.append(f"Rows whose last cells are missing: {short.rows:,} ({short})")
        for name, times in self._times.items():
            moments = rows.columns.get(name, np.empty(0, np.int64))
            if name != "described_at" and (given := moments != NO_TIME).any():
                ends = moments.min(), moments.max(where=given, initial=moments.min())
                first, last = (rules.from_microseconds(int(end)).date() for end in ends)
                style = f", read as {times.style} dates" * (times.style is not None)
                report.notes.append(f"Times: {first} to {last}{style}")
        types = list(rows.names.get("type", ()))
        if len({name.casefold() for name in types}) < len(types):
            report.notes.append(f"Warning: case tells types apart: {shorten(', '.join(types))}")
        for column, ids in rows.names.items():
            if mangled := _MANGLED_NUMBER.search("\n".join(ids)):
                report.notes.append(
                    f"Warning: the {column} {mangled[0]} looks like a number that another program "
                    "rewrote. Ids are text, so it matches only the same spelling."
                )
        return rows


def _count(report: Report, outcome: str, block: Block, rows: Flags) -> None:
    report.count(outcome, int(rows.sum()), block.lines[rows][:LINES_SHOWN])
