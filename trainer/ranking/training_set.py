"""The actions that the retrieval models are fitted to."""

from typing import NamedTuple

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
