"""Today's data by an older model's row numbers, so that the model can be tried on it."""

from typing import NamedTuple

import numpy as np

from app.arrays import Ints
from app.data.community import Community
from app.data.dataset import Actions, Coo, Dataset, pair_keys
from app.data.graph import KIND_MASK, RATING
from app.data.snapshot import Snapshot
from app.data.vocabulary import LiveVocabulary, Vocabulary
from trainer.evaluation.replay import ListSplit


class OldRows(NamedTuple):
    """The old row of each of today's. What the old model never met follows its own rows."""

    users: Ints
    items: Ints
    categories: Ints
    kinds: Ints  # of action
    counts: tuple[int, int, int]  # of users, items and categories

    def dataset(self, data: Dataset) -> Dataset:
        users, items, categories, _, (user_count, item_count, category_count) = self
        events = self._actions(data.events)
        return Dataset(
            data.scale,
            user_count,
            item_count,
            _links(data.ratings, users, items),
            trust=_links(data.trust, users, users),
            dismissals=_links(data.dismissals, users, items),
            categories=_links(data.categories, items, categories),
            category_count=category_count,
            times=data.times,
            events=events.where(np.argsort(pair_keys(events.users, events.items), kind="stable")),
            blocks=_links(data.blocks, users, users),
        )

    def split(self, split: ListSplit) -> ListSplit:
        """To be played and scored: its wanted actions keep their places, not their order."""
        probes = split.probes._replace(users=self.users[split.probes.users])
        later, wanted = self._actions(split.later), self._actions(split.wanted)
        return ListSplit(self.dataset(split.train), later, wanted, probes)

    def _actions(self, actions: Actions) -> Actions:
        users, items, values, stamps = actions
        stamps = stamps & ~KIND_MASK | self.kinds[stamps & KIND_MASK]
        return Actions(self.users[users], self.items[items], values, stamps)


def old_rows(old: Community, snapshot: Snapshot) -> OldRows:
    users, user_count = _rows(old.users, snapshot.user_ids)
    items, item_count = _rows(old.items, snapshot.item_ids)
    categories, category_count = _rows(old.categories, snapshot.category_names)
    types, _ = _rows(old.event_types, snapshot.event_types)
    kinds = np.append(np.int32(RATING), np.minimum(types + 1, KIND_MASK))
    return OldRows(users, items, categories, kinds, (user_count, item_count, category_count))


def _rows(old: Vocabulary, ids: list[str]) -> tuple[Ints, int]:
    names = LiveVocabulary(old)
    return np.array([names.add(id_) for id_ in ids], np.int32), len(names)


def _links(links: Coo, source_rows: Ints, target_rows: Ints) -> Coo:
    return Coo(source_rows[links.sources], target_rows[links.targets], links.values)
