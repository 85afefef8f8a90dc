"""One consistent reading of a community, by row numbers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from app.arrays import Csr, Flags, Floats, Ints, Longs, Scale, row_of_each_entry
from app.data import graph as relations
from app.data.graph import DAY, KIND_BITS, KIND_MASK, REPEAT_STEPS, SHUFFLE, Graph
from app.data.likes import normalisation
from app.data.rows import snapshot_starts
from app.data.terms import Descriptions
from app.data.trends import ALL_TIME, ESTABLISHED_FROM, NEW_ACCOUNTS, RECENT_LIMIT, count_all
from app.jit.borrowing import borrowed
from app.jit.compiled import kernel


class Coo(NamedTuple):
    """Distinct (source, target) pairs in no particular order, each with a value."""

    sources: Ints
    targets: Ints
    values: Floats

    def where(self, keep: Flags | Longs) -> Coo:
        return Coo(self.sources[keep], self.targets[keep], self.values[keep])

    def mirrored(self) -> Coo:
        return Coo(self.targets, self.sources, self.values)

    def by_source(self, row_count: int) -> Csr:
        starts, order = _by_row(self.sources, row_count, self.targets)
        targets, values = np.asarray(self.targets, np.int32), np.asarray(self.values, np.float32)
        return Csr(starts, targets[order], values[order])

    def by_target(self, row_count: int) -> Csr:
        return self.mirrored().by_source(row_count)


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


def are_among(users: Ints, items: Ints, actions: Actions) -> Flags:
    """Whether each pair has an action. Only these users' are sorted, which may be very few."""
    own = np.isin(actions.users, users, kind="table")
    return np.isin(pair_keys(users, items), pair_keys(actions.users[own], actions.items[own]))


def daily_events(users: Ints, items: Ints, types: Ints, times: Longs) -> Actions:
    """One for each pair and day, so that a flood from one client counts once."""
    stamps = times << KIND_BITS | np.minimum(types + 1, KIND_MASK)
    order = np.argsort(times)
    order = order[np.argsort(pair_keys(users, items)[order], kind="stable")]
    events = Actions(users[order], items[order], np.ones(len(users), np.float32), stamps[order])
    del stamps, order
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

    def for_rating(self) -> Self:
        """With no more events than it takes to tell which accounts are established."""
        if np.bincount(self.events.users).max(initial=0) <= ESTABLISHED_FROM:
            return self
        firsts = np.flatnonzero(np.diff(pair_keys(*self.events[:2]), prepend=-1))
        users = self.events.users[firsts]
        is_kept = np.ones(len(users), np.bool_)
        is_kept[ESTABLISHED_FROM:] = users[ESTABLISHED_FROM:] != users[:-ESTABLISHED_FROM]
        return replace(self, events=self.events.where(firsts[is_kept]))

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
        pairs, rated = _event_pairs(self.events), self.rated
        if len(pairs.users) and len(rated.users):
            keys, wanted = pair_keys(pairs.users, pairs.items), pair_keys(rated.users, rated.items)
            found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
            both = keys[found] == wanted
            latest = np.maximum(rated.stamps, pairs.stamps[found] & ~KIND_MASK)
            rated = rated._replace(stamps=np.where(both, latest, rated.stamps))
            del keys
            pairs = pairs.where(np.bincount(found[both], minlength=len(pairs.users)) == 0)
        pairs = joined_actions(rated, pairs)
        order = np.argsort(pairs.stamps)
        order = order[np.argsort(_time_keys(pairs.stamps[order], pairs.items[order]))]
        return pairs.where(order)

    @cached_property
    def graph(self) -> Graph:
        users, items = self.user_count, self.item_count
        actions, events, stamps = self.actions, self.events, self.rated.stamps
        recent = actions.where(slice(-RECENT_LIMIT, None))
        parts = [
            _Relation(self.ratings, users, stamps),
            _Relation(self.ratings.mirrored(), items),
            _Relation(self.trust, users),
            _Relation(self.trust.mirrored(), users),
            _Relation(self.dismissals, users),
            _Relation(self.categories, items),
            _Relation(self.categories.mirrored(), self.category_count),
            _Relation(self.blocks, users),
            _Relation(self.blocks.mirrored(), users),
            _Relation(Coo(*events[:3]), users, events.stamps),
            _Relation(Coo(*actions[:3]), users, actions.stamps),
            _Relation(Coo(*actions[:3]).mirrored(), items, actions.stamps),
            _Relation(Coo(np.zeros_like(recent.users), *recent[1:3]), 1, recent.stamps),
        ]
        lengths, stacked = _stack(parts)
        totals = np.bincount(self.ratings.targets, self.ratings.values, items)
        origin, slope = normalisation(self.scale, self.ratings.values)
        graph = Graph(
            first_rows=np.cumsum([0, *map(len, lengths)], dtype=np.int64),
            starts=np.cumsum(np.concatenate([np.zeros(1, np.int64), *lengths])),
            columns=stacked[0],
            values=stacked[1],
            stamps=stacked[2],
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
    starts = snapshot_starts(graph, relation)
    held = slice(starts[0], starts[-1])
    rows = Csr(starts, graph.columns[held], graph.values[held])
    return Actions(row_of_each_entry(rows), rows.columns, rows.values, graph.stamps[held])


def _event_pairs(events: Actions) -> Actions:
    """One for each pair, worth a step more for each further day."""
    keys = pair_keys(events.users, events.items)
    days = np.diff(np.flatnonzero(np.diff(keys, prepend=-1, append=-1))).astype(np.float32)
    return _merged(events, keys)._replace(
        values=1 + (days - 1).clip(max=REPEAT_STEPS) / REPEAT_STEPS
    )


class _Relation(NamedTuple):
    links: Coo
    row_count: int
    stamps: Longs | None = None


def _stack(parts: list[_Relation]) -> tuple[list[Longs], tuple[Ints, Floats, Longs]]:
    """Each relation's row lengths, and the columns, values and stamps of all, sorted in place."""
    size, first, lengths = sum(len(part.links.values) for part in parts), 0, []
    stacked = np.empty(size, np.int32), np.empty(size, np.float32), np.zeros(size, np.int64)
    for relation, ((rows, columns, values), row_count, stamps) in enumerate(parts):
        keys: Ints | Longs | None = columns if relation < relations.EVENTS else None
        if relation == relations.ACTORS and stamps is not None:
            keys = _time_keys(stamps, columns)
        starts, order = _by_row(rows, row_count, keys)
        pairs: Any = zip((columns, values, stamps), stacked, strict=True)
        for given, into in pairs:
            if given is not None:
                own = into[first : first + len(order)]
                np.asarray(given, into.dtype).take(order, out=own, mode="clip")
        first += len(order)
        lengths.append(np.diff(starts))
    return lengths, stacked


def _time_keys(stamps: Longs, columns: Ints) -> Longs:
    """Keys that order entries as a row of actions does. The times are in order already."""
    keys = np.zeros(len(stamps), np.int64)
    np.cumsum((stamps[1:] ^ stamps[:-1]) >> KIND_BITS != 0, out=keys[1:])
    keys <<= 32
    keys |= columns.astype(np.uint32) * np.uint32(SHUFFLE)
    return keys


def _by_row(rows: Ints, row_count: int, keys: Ints | Longs | None) -> tuple[Longs, Longs]:
    """The starts and the order of a counting sort, after a sort by key where that is needed."""
    rows = np.ascontiguousarray(rows, np.int32)
    starts = np.zeros(row_count + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=row_count), out=starts[1:])
    order = np.empty(len(rows), np.int64)
    keys = np.zeros(len(rows), np.int64) if keys is None else np.ascontiguousarray(keys, np.int64)
    if not _deal(rows, keys, starts, order):
        by_key = np.argsort(keys)
        _deal(rows[by_key], np.zeros(len(rows), np.int64), starts, order)
        order = by_key[order]
    return starts, order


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
