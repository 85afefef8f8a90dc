"""Cuts a catalogue into blocks that are small enough for a dense regression.

Items that point alike form a core, and the items that their people also meet are put around it.
The regressions within that block give the core's links. A small catalogue is one block.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Longs
from app.recommend.retrieval.index import partition
from trainer.ranking.regressions import user_weights
from trainer.ranking.training_set import TrainingSet

SIZE_PER_ROOT = 160  # of an item's mean number of actions, which keeps time linear in actions
SIZE_LIMITS = (640, 2048)
CORE_SHARE = 0.25
# The most popular items are in every block, so people who met none of the core are sampled.
SAMPLED_ACTIONS = 300_000


class ItemBlock(NamedTuple):
    actions: TrainingSet  # with the block's own columns, the core first, and its own users
    user_weights: Floats
    core_counts: Ints  # of actions


class Blocks:
    def __init__(self, training: TrainingSet, vectors: Floats) -> None:
        count, action_count = len(training.items), len(training.users)
        size = SIZE_PER_ROOT * np.sqrt(action_count / max(count, 1))
        self._training, self._size = training, int(np.clip(size, *SIZE_LIMITS))
        is_cheaper_whole = count**2 * CORE_SHARE <= self._size**2
        self.cores = partition(vectors, count if is_cheaper_whole else int(CORE_SHARE * self._size))
        self._weights = user_weights(training.history_lengths)
        self._rate = min(SAMPLED_ACTIONS / max(action_count, 1), 1)
        self._is_sampled = np.random.default_rng(0).random(len(self._weights)) < self._rate
        # Each entry holds the number of its action, from 1.
        self._by_user = training.by_user(np.arange(1, action_count + 1, dtype=np.int32))
        self._by_column = self._by_user.T.tocsr()
        self._sample_by_column = self._by_user[np.flatnonzero(self._is_sampled)].T.tocsr()

    def around(self, core: Longs) -> ItemBlock:
        training, actors = self._training, self._by_column[core]
        fans, shared = np.unique(actors.indices, return_counts=True)
        histories = self._by_user[fans]
        block = np.concatenate([core, self._halo(core, histories, shared)])
        columns = np.full(len(training.items), -1, np.int32)
        columns[block] = np.arange(len(block))
        unsampled = histories[np.flatnonzero(~self._is_sampled[fans])]
        numbers = (
            self._sample_by_column[block].data,
            unsampled.data[columns[unsampled.indices] >= 0],
        )
        chosen = np.sort(np.concatenate(numbers)) - 1
        is_first = np.diff(training.users[chosen], prepend=-1) > 0
        users, own = training.users[chosen][is_first], np.cumsum(is_first, dtype=np.int32) - 1
        # Every sum is over products of two of a user's actions, so each takes a root of the weight.
        boosts = np.where(np.isin(users, fans), 1, self._rate**-0.5).astype(np.float32)[own]
        actions = training._replace(
            items=training.items[block],
            history_lengths=training.history_lengths[users],
            users=own,
            columns=columns[training.columns[chosen]],
            interests=training.interests[chosen] * boosts,
            likes=training.likes[chosen] * boosts,
            positions=training.positions[chosen],
        )
        return ItemBlock(actions, self._weights[users], np.diff(actors.indptr).astype(np.int32))

    def _halo(self, core: Longs, histories: sparse.csr_array, shared: Longs) -> Longs:
        lengths = np.diff(histories.indptr)
        strengths = np.repeat(shared / lengths**0.7, lengths)
        votes = np.bincount(histories.indices, strengths, len(self._training.items))
        votes[core] = 0
        met = np.flatnonzero(votes)
        room = max(self._size - len(core), 0)
        return np.sort(met[np.argsort(-votes[met], kind="stable")[:room]])
