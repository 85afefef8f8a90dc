"""The actions that the retrieval models are fitted to."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from app.arrays import Floats, Ints, Longs


class TrainingSet(NamedTuple):
    items: Ints  # column -> item
    item_count: int  # also those without a column
    history_lengths: Longs  # per user
    # Per action, in order of user and then of time
    users: Ints
    columns: Ints
    interests: Floats
    likes: Floats
    positions: Longs  # one user's count up by 1 with each action; -1 where the time is not known

    def by_user(self, values: NDArray[Any]) -> sparse.csr_array:
        """[user, column], from a value for each action. It shares their memory."""
        shape = len(self.history_lengths), len(self.items)
        starts = self.users.searchsorted(np.arange(shape[0] + 1, dtype=np.int32)).astype(np.int32)
        return sparse.csr_array((values, self.columns, starts), shape)
