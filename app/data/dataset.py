"""One consistent reading of a community, by row numbers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from app.arrays import Csr, Flags, Floats, Ints, Longs, Scale, row_of_each_entry
from app.data import graph as relations
from app.data.graph import DAY, KIND_BITS, KIND_MASK, REPEAT_STEPS, SHUFFLE, Graph
from app.data.likes import normalisation
from app.data.terms import Descriptions
from app.data.trends import ALL_TIME, NEW_ACCOUNTS, RECENT_LIMIT, count_all
from app.jit.borrowing import borrowed
from app.jit.compiled import kernel


class Coo(NamedTuple):
    """Distinct (source, target) pairs in no particular order, each with a value."""

    sources: Ints
    targets: Ints
    values: Floats

    def where(self, keep: Flags | Longs) -> Coo:
        return Coo(self.sources[keep], self.targets[keep], self.values[keep])

    def by_source(self, row_count: int) -> Csr:
        return _grouped(*self, row_count, self.targets)[0]

    def by_target(self, row_count: int) -> Csr:
        return _grouped(self.targets, self.sources, self.values, row_count, self.sources)[0]


class Actions(NamedTuple):
    """What users did with items. See `graph.py` for stamps."""

    users: Ints
    items: Ints
    values: Floats  # normalised ratings
    stamps: Longs

    @property
    def times(self) -> Longs:
        return self.stamps >> KIND_BITS

    def where(self, keep: Flags | Longs | slice) -> Actions:
        return Actions._make(column[keep] for column in self)


def empty_coo() -> Coo:
    return Coo(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))


def no_actions() -> Actions:
    return Actions(*empty_coo(), np.empty(0, np.int64))


def joined_actions(*parts: Actions) -> Actions:
    return Actions._make(map(np.concatenate, zip(*parts, strict=True)))


def pair_keys(sources: Ints, targets: Ints) -> Longs:
    return sources.astype(np.int64) << 32 | targets


def daily_events(users: Ints, items: Ints, types: Ints, times: Longs) -> Actions:
    """One for each pair and day, so that a flood from one client counts once."""
    stamps = times << KIND_BITS | np.minimum(types + 1, KIND_MASK)
    order = np.argsort(times)
    order = order[np.argsort(pair_keys(users, items)[order], kind="stable")]
    events = Actions(users, items, np.ones(len(users), np.float32), stamps).where(order)
    return _merged(events, pair_keys(events.users, events.items), events.times // DAY)


def _merged(events: Actions, *keys: Longs) -> Actions:
    """Each run of equal keys becomes one event, with its latest time and its rarest type."""
    is_last = np.ones(len(events.users), np.bool_)
    is_last[:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    if is_last.all():
        return events
    firsts = np.flatnonzero(np.roll(is_last, 1))
    kinds = np.maximum.reduceat(events.stamps & KIND_MASK, firsts)
    merged = events.where(is_last)
    return merged._replace(stamps=merged.stamps & ~KIND_MASK | kinds)


@dataclass(frozen=True)
class Dataset:
    """A user or an item may have no actions: it is known from trust, or from the catalogue."""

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
    events: Actions = field(default_factory=no_actions)  # as `daily_events` gives them
    blocks: Coo = field(default_factory=empty_coo)  # user -> blocked user
    descriptions: Descriptions | None = None

    def with_ratings(self, keep: Flags | Longs) -> Self:
        """The same users, items, events and edges, with only some of the ratings."""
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
    def rated(self) -> Actions:
        """The ratings, in their own order, as actions."""
        users, items, ratings = self.ratings
        origin, slope = normalisation(self.scale, ratings)
        normalised = ((ratings.astype(np.float64) - origin) * slope).astype(np.float32)
        times = np.zeros(len(users), np.int64) if self.times is None else self.times
        return Actions(users, items, normalised, times << KIND_BITS)

    @cached_property
    def actions(self) -> Actions:
        """One for each pair, from the oldest to the newest."""
        keys = pair_keys(self.events.users, self.events.items)
        days = np.diff(np.flatnonzero(np.diff(keys, prepend=-1, append=-1)))
        values = (1 + np.minimum(days - 1, REPEAT_STEPS) / REPEAT_STEPS).astype(np.float32)
        pairs = _merged(self.events, keys)._replace(values=values)
        rated = self.rated
        if len(pairs.users) and len(rated.users):
            keys, wanted = pair_keys(pairs.users, pairs.items), pair_keys(rated.users, rated.items)
            found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
            both = keys[found] == wanted
            latest = np.maximum(rated.stamps, pairs.stamps[found] & ~KIND_MASK)
            rated = rated._replace(stamps=np.where(both, latest, rated.stamps))
            pairs = pairs.where(np.bincount(found[both], minlength=len(keys)) == 0)
        joined = joined_actions(rated, pairs)
        by_time = joined.where(np.argsort(joined.times))
        return by_time.where(np.argsort(_time_keys(by_time.times, by_time.items)))

    @cached_property
    def graph(self) -> Graph:
        users, items = self.user_count, self.item_count
        actions, events, stamps = self.actions, self.events, self.rated.stamps
        by_actor = _time_keys(actions.times, actions.users)
        recent = actions.where(slice(-RECENT_LIMIT, None))
        parts: list[tuple[Csr, Longs | None]] = [
            _grouped(*self.ratings, users, self.ratings.targets, stamps),
            (self.by_item, None),
            (self.trusts, None),
            (self.trusted_by, None),
            (self.dismissals.by_source(users), None),
            (self.item_categories, None),
            (self.categories.by_target(self.category_count), None),
            (self.blocks.by_source(users), None),
            (self.blocks.by_target(users), None),
            _grouped(*events[:3], users, None, events.stamps),
            _grouped(*actions[:3], users, None, actions.stamps),
            _grouped(actions.items, actions.users, actions.values, items, by_actor, actions.stamps),
            _grouped(np.zeros_like(recent.users), *recent[1:3], 1, None, recent.stamps),
        ]
        lengths = [np.diff(rows.starts) for rows, _ in parts]
        totals = np.bincount(self.ratings.targets, self.ratings.values, items)
        origin, slope = normalisation(self.scale, self.ratings.values)
        graph = Graph(
            first_rows=np.cumsum([0, *map(len, lengths)], dtype=np.int64),
            starts=np.cumsum(np.concatenate([np.zeros(1, np.int64), *lengths])),
            columns=np.concatenate([rows.columns for rows, _ in parts]),
            values=np.concatenate([rows.values for rows, _ in parts]),
            stamps=np.concatenate(
                [np.zeros(len(rows.values), np.int64) if at is None else at for rows, at in parts]
            ),
            patches=np.zeros((0, relations.RELATION_COUNT, 3), np.int32),
            patched=np.zeros(0, np.int16),
            patch_columns=np.empty(0, np.int32),
            patch_values=np.empty(0, np.float32),
            patch_stamps=np.empty(0, np.int64),
            item_totals=totals.astype(np.float64),
            listable=np.ones(items, np.bool_) if self.listable is None else self.listable,
            trend_counts=np.zeros((items, 2 * NEW_ACCOUNTS), np.int32),
            trend_edges=np.zeros(ALL_TIME, np.int64),
            ledger=np.array([0, 0, 0, len(actions.users), len(stamps), 0, 0], np.int64),
            origin=origin,
            slope=slope,
        )
        in_order = Actions._make(map(np.ascontiguousarray, actions))
        _count_trends(graph, lengths[relations.ACTIONS], *in_order[:3])
        return graph


def stored_entries(graph: Graph, relation: np.int64) -> Actions:
    """The rows, columns, values and stamps of a relation, without the patch."""
    starts = graph.starts[graph.first_rows[relation] : graph.first_rows[relation + 1] + 1]
    held = slice(starts[0], starts[-1])
    rows = Csr(starts, graph.columns[held], graph.values[held])
    return Actions(row_of_each_entry(rows), rows.columns, rows.values, graph.stamps[held])


def _time_keys(times: Longs, columns: Ints) -> Longs:
    """Keys that order entries as a row of actions does. The times are in order already."""
    moments = np.cumsum(np.diff(times, prepend=times[:1]) > 0)
    return moments << 32 | (columns.astype(np.int64) * SHUFFLE) & 0xFFFFFFFF


def _grouped(
    rows: Ints,
    columns: Ints,
    values: Floats,
    row_count: int,
    keys: Ints | Longs | None,
    stamps: Longs | None = None,
) -> tuple[Csr, Longs | None]:
    """A counting sort by row, after a sort by key only where the entries need one."""
    rows = np.ascontiguousarray(rows, np.int32)
    starts = np.zeros(row_count + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=row_count), out=starts[1:])
    order = np.empty(len(rows), np.int64)
    keys = np.zeros(len(rows), np.int64) if keys is None else np.ascontiguousarray(keys, np.int64)
    if not _deal(rows, keys, starts, order):
        by_key = np.argsort(keys)
        _deal(rows[by_key], keys[by_key], starts, order)
        order = by_key[order]
    grouped = Csr(
        starts, np.asarray(columns, np.int32)[order], np.asarray(values, np.float32)[order]
    )
    return grouped, None if stamps is None else stamps[order]


@kernel
def _deal(rows: Ints, keys: Longs, starts: Longs, order: Longs) -> bool:
    """Stops, and says so, at the first entry that is out of order in its row."""
    ends = starts.copy()
    for entry in range(len(rows)):
        at = ends[rows[entry]]
        if at > starts[rows[entry]] and keys[order[at - 1]] > keys[entry]:
            return False
        order[at], ends[rows[entry]] = entry, at + 1
    return True


@kernel
def _count_trends(graph: Graph, actions: Longs, users: Ints, items: Ints, values: Floats) -> None:
    count_all(borrowed(graph), actions, users, items, values)
