"""The ratings that users have given, for many pairs at once."""

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import NEVER, RATED, Graph, entries, seek
from app.jit.borrowing import borrowed, step, whole
from app.jit.pinning import pinned


def given_ratings(graph: Graph, users: Ints, items: Ints) -> Floats:
    """NaN where the user has not rated the item."""
    ratings = np.full(len(users), np.nan, np.float32)
    _look_up(graph, users, items, ratings)
    return ratings


@pinned
def _look_up(graph: Graph, users: Ints, items: Ints, into: Floats) -> None:
    _seek_each(borrowed(graph), borrowed(users), borrowed(items), borrowed(into))


@step
def _seek_each(graph: Graph, users: Ints, items: Ints, into: Floats) -> None:
    for pair in range(len(users)):
        rated, ratings, stamps = entries(graph, RATED, whole(users[pair]))
        at, is_rated = seek(rated, stamps, RATED, whole(items[pair]), NEVER)
        if is_rated:
            into[pair] = ratings[at]
