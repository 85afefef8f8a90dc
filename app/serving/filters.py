"""A request's filter as a mask of items, which is kept and follows the items that change."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from app.arrays import Doubles, Flags, Ints
from app.data.graph import VERSION
from app.data.live import LiveCommunity
from app.data.live_graph import grown
from app.data.trends import ALL_TIME
from app.errors import InvalidInputError
from app.recommend.eligibility import Filter
from app.recommend.sorting import best_places
from app.serving.conditions import (
    AllOf,
    AnyOf,
    Condition,
    Not,
    Within,
    in_categories,
    parse_filter,
)

FEWEST_KEPT, MOST_KEPT = 24, 512
KEPT_BYTES = 64 << 20
BYTES_PER_ITEM = 6
RANKED_MEMBERS = 4096  # retrieval tries no more, so the rest need no order
CHANGE_WEIGHT = 64  # in actions: how far a changed item disturbs that order
TESTED_ON_THE_LOOP = 10_000  # items

type Key = tuple[tuple[str, ...], str | None]

_thread = ThreadPoolExecutor(1, "filters")


class Filters:
    def __init__(self, live: LiveCommunity) -> None:
        self._live = live
        affordable = KEPT_BYTES // (BYTES_PER_ITEM * len(live.items) + 1)
        self._room = min(max(affordable, FEWEST_KEPT), MOST_KEPT)
        self._kept: OrderedDict[Key, _Mask] = OrderedDict()
        self._building: dict[Key, asyncio.Future[_Mask]] = {}

    def matching(self, categories: Sequence[str], text: str | None) -> Filter | None:
        if not categories and text is None:
            return None
        key = tuple(categories), text
        return self._keep(key, self._kept.get(key) or _Mask(self._live, *key)).current()

    async def prepare(self, categories: Sequence[str], text: str | None) -> None:
        """Builds a mask in a thread, if `matching` would hold the event loop for long."""
        key, catalogue = (tuple(categories), text), self._live.catalogue
        tested = self._kept[key].version if key in self._kept else -catalogue.packed_count
        if (not categories and text is None) or catalogue.version - tested <= TESTED_ON_THE_LOOP:
            return
        if key not in self._building:
            loop = asyncio.get_running_loop()
            self._building[key] = loop.run_in_executor(_thread, _Mask, self._live, *key)
            self._building[key].add_done_callback(lambda _: self._building.pop(key))
        self._keep(key, await asyncio.shield(self._building[key]))

    def _keep(self, key: Key, mask: _Mask) -> _Mask:
        self._kept[key] = mask
        self._kept.move_to_end(key)
        if len(self._kept) > self._room:
            self._kept.popitem(last=False)
        return mask


class _Mask:
    """May be made while items change: it reads the log only as far as that went at the start."""

    def __init__(self, live: LiveCommunity, categories: Sequence[str], text: str | None) -> None:
        parts = [in_categories(categories)] if categories else []
        self._live, self._attributes = live, frozenset[str]()
        if text is not None:
            parsed = parse_filter(text)
            parts, self._attributes = [*parts, parsed.condition], parsed.attributes
        self._condition, self.version, catalogue = AllOf(parts), 0, live.catalogue
        self._check_names()
        packed = _holds(self._condition, catalogue.packed_count, _sorted, catalogue.packed_column)
        self._mask = grown(packed, len(packed))  # never empty, which would admit all
        self._is_member = np.zeros_like(self._mask)
        self._members, self._ranked_at = np.empty(0, np.int32), -np.inf
        self.current()

    def current(self) -> Filter:
        if self.version != self._live.catalogue.version:
            self._check_names()
            self._follow_changes()
        if self._clock() - self._ranked_at > len(self._members):
            self._rank_members()
        return Filter(self._mask, self._members)

    def _check_names(self) -> None:
        for name in sorted(self._attributes):
            if not self._live.catalogue.has_attribute(name):
                raise InvalidInputError(f"filter: no item has the attribute {name[:64]!r}")

    def _clock(self) -> int:
        return int(self._live.graph.ledger[VERSION]) + CHANGE_WEIGHT * self.version

    def _follow_changes(self) -> None:
        catalogue, since = self._live.catalogue, self.version
        self.version = until = catalogue.version
        items = catalogue.logged_items(since, until)
        column = partial(catalogue.logged_column, since=since, until=until)
        if (count := len(self._live.items)) > len(self._mask):
            self._mask, self._is_member = grown(self._mask, count), grown(self._is_member, count)
        self._mask[items] = _holds(self._condition, len(items), _unsorted, column)
        # A member that no longer matches may stay, since the gate reads the mask.
        gained = items[self._mask[items] & ~self._is_member[items]]
        if len(gained):
            self._is_member[gained] = True
            self._members = np.append(self._members, np.unique(gained))

    def _rank_members(self) -> None:
        members = np.flatnonzero(self._mask).astype(np.int32)
        best = best_places(self._live.graph.trend_counts[:, ALL_TIME][members], RANKED_MEMBERS)
        self._members = np.append(members[best], np.delete(members, best))
        self._is_member, self._ranked_at = self._mask.copy(), self._clock()


def _holds(
    condition: Condition,
    count: int,
    select: Callable[[Within, Ints, Doubles], Ints],
    column: Callable[[str], tuple[Ints, Doubles]],
) -> Flags:
    found = np.full(count, isinstance(condition, AllOf))
    match condition:
        case Within():
            found.put(select(condition, *column(condition.column)), True)
        case Not(part):
            found = ~_holds(part, count, select, column)
        case AllOf(parts) | AnyOf(parts):
            join = np.logical_and if isinstance(condition, AllOf) else np.logical_or
            for part in parts:
                join(found, _holds(part, count, select, column), out=found)
    return found


def _sorted(wanted: Within, rows: Ints, values: Doubles) -> Ints:
    starts, stops = values.searchsorted(wanted.lows), values.searchsorted(wanted.highs, "right")
    return np.concatenate([rows[start:stop] for start, stop in zip(starts, stops, strict=True)])


def _unsorted(wanted: Within, rows: Ints, values: Doubles) -> Ints:
    inside = (values >= wanted.lows[0]) & (values <= wanted.highs[-1])
    rows = rows.compress(inside)
    if len(wanted.lows) == 1:
        return rows
    values = values.compress(inside)
    return rows.compress(values >= wanted.lows[wanted.highs.searchsorted(values)])
