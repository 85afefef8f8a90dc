"""Counts of a live community. All of it is counted once, and then only what is written to."""

import asyncio
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from app.arrays import Flags, Floats, Longs, Scale
from app.dashboard.following import StaleRows
from app.dashboard.histograms import COUNT_STARTS, Bar, bin_counts, bin_ratings, rating_bars
from app.dashboard.search import SearchIndex
from app.data import graph as relations
from app.data.graph import ACTIONS, ACTORS, RATED, RATERS, TRUSTS, Graph
from app.data.live import LiveCommunity
from app.data.live_graph import grown
from app.data.rows import read_row, snapshot_starts
from app.data.vocabulary import LiveTexts, LiveVocabulary

RATINGS_PER_TURN = 100_000  # of the event loop
# Both begin with the ratings and the actions. A user with an entry in any of these exists.
USER_RELATIONS = (
    RATED,
    ACTIONS,
    TRUSTS,
    relations.TRUSTED_BY,
    relations.DISMISSED,
    relations.BLOCKS,
    relations.BLOCKED_BY,
)
ITEM_RELATIONS = (RATERS, ACTORS)


class Population:
    """The users or the items. The row of one that was deleted stays, but no longer exists."""

    def __init__(
        self,
        live: LiveCommunity,
        names: LiveVocabulary,
        counted: Sequence[np.int64],
        titles: LiveTexts | None = None,
    ) -> None:
        self._names, self._counted, self._are_items = names, counted, names is live.items
        self._stale = StaleRows(live, names)
        self._index = SearchIndex(StaleRows(live, names), names, titles)
        self._lengths = np.zeros((0, len(counted)), np.int32)
        self._exists: Flags = np.zeros(0, np.bool_)
        self._totals = np.zeros(len(counted), np.int64)
        self.by_ratings, self.by_actions = np.zeros((2, len(COUNT_STARTS)), np.int64)

    def __len__(self) -> int:
        return int(self.by_ratings.sum())

    def total(self, relation: np.int64) -> int:
        return int(self._totals[self._counted.index(relation)])

    async def update(self, live: LiveCommunity) -> None:
        async for rows in self._stale:
            if len(self._names) > len(self._exists):
                self._lengths = grown(self._lengths, len(self._names))
                self._exists = grown(self._exists, len(self._names))
            self._add(rows, -1)
            for at, relation in enumerate(self._counted):
                self._lengths[rows, at] = _lengths(live.graph, relation, rows)
            self._exists[rows] = self._lengths[rows].any(axis=1)
            if self._are_items:
                self._exists[rows] |= live.graph.listable[rows]
            self._add(rows, 1)

    async def find(self, live: LiveCommunity, query: str, count: int) -> list[int]:
        await self.update(live)
        return await self._index.search(query, self._exists, self._lengths[:, 1], count)

    def _add(self, rows: Longs, sign: int) -> None:
        lengths = self._lengths[rows[self._exists[rows]]]
        self._totals += sign * lengths.sum(axis=0)
        self.by_ratings += sign * bin_counts(lengths[:, 0])
        self.by_actions += sign * bin_counts(lengths[:, 1])


class RatingValues:
    """The snapshot's ratings, corrected for each user who has rated since."""

    def __init__(self, live: LiveCommunity, scale: Scale) -> None:
        self.scale = scale
        self._stale = StaleRows(live, live.users)
        self._starts, self._snapshot = snapshot_starts(live.graph, RATED), live.graph.values
        self._unread = self._snapshot[self._starts[0] : self._starts[-1]]
        self._counted_as: dict[int, Floats] = {}
        self._binned = bin_ratings(self._unread[:0], scale)

    def bars(self) -> list[Bar]:
        return rating_bars(self._binned, self.scale)

    async def update(self, live: LiveCommunity) -> None:
        while len(self._unread):
            self._binned += bin_ratings(self._unread[:RATINGS_PER_TURN], self.scale)
            self._unread = self._unread[RATINGS_PER_TURN:]
            await asyncio.sleep(0)
        async for rows in self._stale:
            if users := rows[live.graph.patches[rows, RATED, 2] > 0].tolist():
                self._add(users, -1)
                self._counted_as |= {
                    user: read_row(live.graph, RATED, user)[1].copy() for user in users
                }
                self._add(users, 1)

    def _add(self, users: list[int], sign: int) -> None:
        ratings = np.concatenate([self._ratings_of(user) for user in users])
        self._binned += sign * bin_ratings(ratings, self.scale)

    def _ratings_of(self, user: int) -> Floats:
        if user in self._counted_as:
            return self._counted_as[user]
        span = self._starts[user : user + 2] if user + 1 < len(self._starts) else (0, 0)
        return self._snapshot[slice(*span)]


class Census:
    """Holds no reference to its community, so that both go when the model is replaced."""

    def __init__(self, live: LiveCommunity, scale: Scale) -> None:
        self.users = Population(live, live.users, USER_RELATIONS)
        self.items = Population(live, live.items, ITEM_RELATIONS, live.titles)
        self.ratings = RatingValues(live, scale)

    async def update(self, live: LiveCommunity) -> None:
        for part in (self.ratings, self.users, self.items):
            await part.update(live)


_CENSUSES = WeakKeyDictionary[LiveCommunity, Census]()


def census_of(live: LiveCommunity, scale: Scale) -> Census:
    """Made on first use, so that a worker whose dashboard is never opened pays nothing."""
    if live not in _CENSUSES:
        _CENSUSES[live] = Census(live, scale)
    census = _CENSUSES[live]
    if census.ratings.scale != scale:
        census.ratings = RatingValues(live, scale)
    return census


def _lengths(graph: Graph, relation: np.int64, rows: Longs) -> Longs:
    starts, spans = snapshot_starts(graph, relation), graph.patches[rows, relation]
    stored = starts.take(rows + 1, mode="clip") - starts.take(rows, mode="clip")
    return np.where(spans[:, 2] > 0, spans[:, 1], stored)
