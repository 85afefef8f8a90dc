"""One consistent reading of a community, by row numbers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from app.arrays import Csr, Flags, Floats, Ints, Longs, Scale
from app.data.graph import RELATION_COUNT, Graph
from app.jit.compiled import kernel


class Coo(NamedTuple):
    """Distinct (source, target) pairs in no particular order, each with a value."""

    sources: Ints
    targets: Ints
    values: Floats

    def where(self, keep: Flags | Longs) -> Coo:
        return Coo(self.sources[keep], self.targets[keep], self.values[keep])

    def by_source(self, row_count: int) -> Csr:
        return _group(self.sources, self.targets, self.values, row_count)

    def by_target(self, row_count: int) -> Csr:
        return _group(self.targets, self.sources, self.values, row_count)


def _group(rows: Ints, columns: Ints, values: Floats, row_count: int) -> Csr:
    """A counting sort by row, after a sort by column only where the links need one."""
    rows, columns = np.ascontiguousarray(rows, np.int32), np.ascontiguousarray(columns, np.int32)
    starts = np.zeros(row_count + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=row_count), out=starts[1:])
    grouped = Csr(starts, np.empty_like(columns), np.empty(len(rows), np.float32))
    values = np.ascontiguousarray(values, np.float32)
    if _deal(rows, columns, values, starts[:-1].copy(), grouped):
        return grouped
    order = np.argsort(columns)
    _deal(rows[order], columns[order], values[order], starts[:-1].copy(), grouped)
    return grouped


@kernel
def _deal(rows: Ints, columns: Ints, values: Floats, ends: Longs, into: Csr) -> bool:
    """Stops, and says so, at the first entry that is out of order in its row."""
    for entry in range(len(rows)):
        at = ends[rows[entry]]
        if at > into.starts[rows[entry]] and into.columns[at - 1] > columns[entry]:
            return False
        into.columns[at], into.values[at] = columns[entry], values[entry]
        ends[rows[entry]] = at + 1
    return True


def empty_coo() -> Coo:
    return Coo(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))


@dataclass(frozen=True)
class Dataset:
    """A user or an item may have no ratings: it is known from trust, or from the catalogue."""

    scale: Scale
    user_count: int
    item_count: int
    ratings: Coo  # user -> item
    trust: Coo = field(default_factory=empty_coo)  # truster -> trustee, 0 < weight <= 1
    dismissals: Coo = field(default_factory=empty_coo)  # user -> item
    categories: Coo = field(default_factory=empty_coo)  # item -> category
    category_count: int = 0
    times: Longs | None = None  # of each rating, in microseconds since the epoch
    listable: Flags | None = None  # per item; None means all

    def with_ratings(self, keep: Flags | Longs) -> Self:
        """The same users, items and edges, with only some of the ratings."""
        times = None if self.times is None else self.times[keep]
        return replace(self, ratings=self.ratings.where(keep), times=times)

    @cached_property
    def by_user(self) -> Csr:
        return self.ratings.by_source(self.user_count)

    @cached_property
    def by_item(self) -> Csr:
        return self.ratings.by_target(self.item_count)

    @cached_property
    def trusts(self) -> Csr:
        return self.trust.by_source(self.user_count)

    @cached_property
    def trusted_by(self) -> Csr:
        return self.trust.by_target(self.user_count)

    @cached_property
    def item_categories(self) -> Csr:
        return self.categories.by_source(self.item_count)

    @cached_property
    def graph(self) -> Graph:
        relations = [
            self.by_user,
            self.by_item,
            self.trusts,
            self.trusted_by,
            self.dismissals.by_source(self.user_count),
            self.item_categories,
            self.categories.by_target(self.category_count),
        ]
        lengths = [np.diff(rows.starts) for rows in relations]
        totals = np.bincount(self.ratings.targets, self.ratings.values, self.item_count)
        return Graph(
            first_rows=np.cumsum([0, *map(len, lengths)], dtype=np.int64),
            starts=np.cumsum(np.concatenate([np.zeros(1, np.int64), *lengths])),
            columns=np.concatenate([rows.columns for rows in relations]),
            values=np.concatenate([rows.values for rows in relations]),
            patches=np.zeros((0, RELATION_COUNT, 3), np.int32),
            patch_columns=np.empty(0, np.int32),
            patch_values=np.empty(0, np.float32),
            item_totals=totals.astype(np.float64),
            listable=np.ones(self.item_count, np.bool_) if self.listable is None else self.listable,
        )
