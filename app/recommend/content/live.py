"""The items' content as it stands now: as trained, under the items posted or changed since."""

from collections.abc import Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Flags, Floats, Ints, Longs
from app.data.community import Community
from app.data.dataset import pair_keys, stored_entries
from app.data.graph import ACTORS, CATEGORIES
from app.data.live import LiveCommunity
from app.data.rows import read_row, snapshot_starts
from app.data.terms import ITEMS_AT_ONCE, read_terms
from app.data.vocabulary import unpack_texts
from app.recommend.content.encoding import ENTRY, encode
from app.recommend.content.tables import Content

NEW_UNTIL = 10  # people: then a fresh item has had its chance


class ContentIndex(NamedTuple):
    """An entry counts only while `places` leads to it."""

    places: Ints  # item -> a trained entry, or past those a later one, or -1
    trained: Any
    later: Any  # the oldest first
    arrivals: Ints  # which of those are of new items, so that edits to the others crowd none out
    leaf_starts: Longs
    centres: NDArray[np.int8]
    new_leaves: int


class LiveContent:
    def __init__(self, content: Content, rating_codes: Floats | None = None) -> None:
        self._encoder, self._later = content.encoder, np.empty(0, ENTRY)
        self._slots: dict[int, int] = {}
        self._arrivals = np.empty(0, np.int32)
        self.rating_codes = (
            np.empty((0, 0), np.float32) if rating_codes is None else rating_codes.copy()
        )
        leaves = content.leaf_starts, content.centres, content.new_leaves
        self.now = ContentIndex(
            content.places.copy(), content.entries, self._later, self._arrivals, *leaves
        )

    def has_entry(self, item: int) -> bool:
        return 0 <= item < len(self.now.places) and bool(self.now.places[item] >= 0)

    def follow(self, live: LiveCommunity, base: Community, trained_on: Community | None) -> None:
        """`base` is what `live` began as. It may have been read after the training."""
        lengths = np.diff(base.titles.starts + base.details.starts)
        is_stale = lengths + np.diff(snapshot_starts(base.graph, CATEGORIES)) > 0
        is_stale[: len(self.now.places)] = False
        if trained_on is not None and trained_on is not base:
            is_stale[_changed_items(trained_on, base)] = True
        self.update(live, np.flatnonzero(is_stale).tolist())
        live.item_listeners.append(self.update)

    def update(self, live: LiveCommunity, items: Sequence[int]) -> None:
        for some in batched(dict.fromkeys(items), ITEMS_AT_ONCE, strict=False):
            terms = read_terms(
                (live.titles[item], live.details[item], _category_names(live, item))
                for item in some
            )
            rows = np.array(some, np.int32)
            entries, codes = encode(self._encoder, terms, np.arange(len(rows), dtype=np.int32))
            entries["item"], has_terms = rows, terms.starts[1:] > terms.starts[:-1]
            kept = rows[has_terms]
            taken = len(self._slots)
            slots = [self._slots.setdefault(item, len(self._slots)) for item in kept.tolist()]
            self._later = _grown(self._later, len(self._slots), 0)
            self._later[slots] = entries[has_terms]
            places = _grown(self.now.places, len(live.items), -1)
            places[rows], places[kept] = -1, np.add(slots, len(self.now.trained))
            later = self._later[: len(self._slots)]
            arrivals = self._with_arrivals(live, later, taken)
            self.now = self.now._replace(places=places, later=later, arrivals=arrivals)
            if len(self._encoder.ratings):
                self.rating_codes = _grown(self.rating_codes, len(live.items), 0)
                self.rating_codes[rows] = codes

    def _with_arrivals(self, live: LiveCommunity, later: Any, first: int) -> Ints:
        items, count = later["item"][first:].tolist(), len(self.now.arrivals)
        actors = np.array([len(read_row(live.graph, ACTORS, item)[0]) for item in items])
        added = first + np.flatnonzero(are_new(later[first:], actors))
        self._arrivals = _grown(self._arrivals, count + len(added), 0)
        self._arrivals[count : count + len(added)] = added
        return self._arrivals[: count + len(added)]


def are_new(entries: Any, actor_counts: Longs) -> Flags:
    return actor_counts < np.where(entries["is_fresh"], NEW_UNTIL, 1)


def _category_names(live: LiveCommunity, item: int) -> list[str]:
    return [live.categories[row] for row in read_row(live.graph, CATEGORIES, item)[0].tolist()]


def _changed_items(old: Community, new: Community) -> list[int]:
    """The new community keeps the old one's rows."""
    before, now = (pair_keys(*stored_entries(one.graph, CATEGORIES)[:2]) for one in (old, new))
    changed: list[int] = (np.setxor1d(before, now, assume_unique=True) >> 32).tolist()
    for texts in ((old.titles, new.titles), (old.details, new.details)):
        pairs = zip(*map(unpack_texts, texts), strict=False)
        changed += [item for item, (before, after) in enumerate(pairs) if before != after]
    return changed


def _grown(array: NDArray[Any], length: int, blank: int) -> NDArray[Any]:
    if length <= len(array):
        return array
    grown = np.full((length + length // 4, *array.shape[1:]), blank, array.dtype)
    grown[: len(array)] = array
    return grown
