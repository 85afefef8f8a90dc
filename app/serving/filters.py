"""A request's filter, as a mask of items that is kept until an item changes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from app.data.graph import MEMBERS
from app.data.live import LiveCommunity
from app.data.rows import read_row
from app.data.trends import ALL_TIME
from app.recommend.eligibility import Filter

FILTERS_KEPT = 64


class Filters:
    def __init__(self, community: LiveCommunity) -> None:
        self._community = community
        self._compiled = lru_cache(FILTERS_KEPT)(self._compile)

    def matching(self, categories: Sequence[str]) -> Filter | None:
        if not categories:
            return None
        return self._compiled(tuple(categories), len(self._community.described))

    def _compile(self, categories: tuple[str, ...], _version: int) -> Filter:
        live = self._community
        mask = np.zeros(len(live.items), np.bool_)
        for name in categories:
            mask[read_row(live.graph, MEMBERS, live.categories.row(name))[0]] = True
        members = np.flatnonzero(mask).astype(np.int32)
        likes = live.graph.trend_counts[members, ALL_TIME]
        return Filter(mask, members[np.argsort(-likes, kind="stable")])
