"""What content adds to each stage of a list. On a site without any, nothing runs."""

from functools import partial
from typing import Any

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import Graph
from app.data.trends import ALL_TIME
from app.recommend.content.live import LiveContent
from app.recommend.content.placement import place_new_items
from app.recommend.content.search import (
    DEEP_ENTRIES,
    QUICK_ENTRIES,
    Profile,
    describe_content,
    read_profile,
    search_content,
)
from app.recommend.eligibility import Filter, Gate
from app.recommend.records import new_records
from app.recommend.tally import Heap

NEW_CANDIDATES = 8
DEEP_CANDIDATES = 48
_NO_ROWS = np.empty(0, np.int32)


class ContentStage:
    """Keeps its working memory from one list to the next, so it serves one thread."""

    def __init__(self, live: LiveContent) -> None:
        self._live, self._profile = live, new_records(Profile)
        self.has_content = self._has_profile = self._has_ratings = False
        self._user = 0

    def read(self, context: Any, user: int, has_ratings: bool) -> None:
        now, self._user, self._has_ratings = self._live.now, user, has_ratings
        self.has_content = len(now.trained) + len(now.later) > 0
        if self.has_content:
            self._has_profile = read_profile(now, context, self._profile)

    def extend(
        self,
        graph: Graph,
        gate: Gate,
        found: Ints,
        admitted: Filter | None,
        taste: Any,
        by_content: bool,
    ) -> Ints:
        """The other sources' candidates, and then these."""
        if not self.has_content:
            return found
        now, size = self._live.now, max(DEEP_CANDIDATES, len(found) // 2)
        search = partial(self._searched, graph, gate, admitted)
        # Without factors, content may be all that is known of the user's items.
        if self._has_profile and (by_content or not taste["count"][0]):
            found = search(found, size, is_deep=True, only_new=False)
        if not now.new_leaves and not len(now.later):
            return found
        # An unliked candidate shows that a filter has left the other sources with too few.
        if admitted and not graph.trend_counts[found, ALL_TIME].all():
            return search(found, size, is_deep=True, only_new=True)
        if self._has_profile:
            return search(found, NEW_CANDIDATES, is_deep=False, only_new=True)
        return found

    def describe(self, items: Ints, rows: Any) -> None:
        if self.has_content and self._has_profile:
            describe_content(self._live.now, self._profile, items, rows)

    def place(
        self,
        graph: Graph,
        items: Ints,
        rows: Any,
        scores: Floats,
        shown: int,
        is_bounded: bool,
    ) -> None:
        if self.has_content:
            room = np.empty((4, len(items)), np.float32), np.empty((3, len(items)), np.int32)
            options = self._has_ratings, shown, is_bounded
            place_new_items(self._live.now, graph, items, rows, *options, scores, *room)

    def _searched(
        self,
        graph: Graph,
        gate: Gate,
        admitted: Filter | None,
        found: Ints,
        size: int,
        *,
        is_deep: bool,
        only_new: bool,
    ) -> Ints:
        members = _NO_ROWS
        if admitted and len(admitted.members) <= (DEEP_ENTRIES if is_deep else QUICK_ENTRIES):
            members = admitted.members
        items = np.empty(len(found) + size, np.int32)
        items[: len(found)] = found
        best = Heap(np.empty(size, np.float32), items[len(found) :])
        count = search_content(
            self._live.now, graph, gate, self._profile, members, only_new, is_deep, self._user, best
        )
        best.rows[:count].sort()  # so that ties do not fall by the order in which items were posted
        return items[: len(found) + count]
