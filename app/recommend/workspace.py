"""The memory that a request works in: one a thread, reused, and never cleared as a whole."""

import threading
from typing import Annotated, Any, get_type_hints

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import Graph
from app.recommend.signals import CIRCLE_COUNT

RANK = 128
HEAD_LIMIT = 2048
GROUP_LIMIT = 96
HISTORY_LIMIT = 1000  # longer rows are sampled evenly
FRIEND_LIMIT = 150  # in each direction
CATEGORY_LIMIT = 512
# What the walks over the live graph may read, in entries
CO_RATER_STEPS = 2000
FRIEND_STEPS = 1000  # in each direction
VOTE_STEPS = 2000  # for each of the three circles that choose voters
VOTES_PER_PERSON = 400
BUCKET_COUNT = 256
BATCH_SIZE = 128
# The rows of `Workspace.slots`, each a map from a row of the graph to what a request knows of it
MAP_COUNT = 4
BARRED, VOTED, PEOPLE, LEANINGS = range(MAP_COUNT)

_SOURCE_LIMIT = HISTORY_LIMIT + 2 * FRIEND_LIMIT + 1
_PEOPLE_LIMIT = 2 * FRIEND_LIMIT + CO_RATER_STEPS + 2 * FRIEND_STEPS + 1
POOL_LIMIT = 3 * (VOTE_STEPS + VOTES_PER_PERSON) + 1


class Work:
    """The fields of a numpy record, which compiled steps pass on as one pointer."""

    # approval = (rating − origin) · slope
    origin: Annotated[np.float32, "f4"]
    slope: Annotated[np.float32, "f4"]
    stamp: Annotated[int, "i8"]  # rises with each request, past all that the maps hold

    rated_count: Annotated[int, "i8"]
    rated: Annotated[Ints, "i4", HISTORY_LIMIT]
    approvals: Annotated[Floats, "f4", HISTORY_LIMIT]
    interests: Annotated[Floats, "f4", HISTORY_LIMIT]
    rater_counts: Annotated[Floats, "f4", HISTORY_LIMIT]
    friend_count: Annotated[int, "i8"]
    trustee_count: Annotated[int, "i8"]  # they come first among the friends, then the followers
    friends: Annotated[Ints, "i4", 2 * FRIEND_LIMIT]
    friend_weights: Annotated[Floats, "f4", 2 * FRIEND_LIMIT]

    taste: Annotated[Floats, "f4", RANK]
    closeness: Annotated[Floats, "f4", GROUP_LIMIT]  # of the taste to each group's
    matches: Annotated[Floats, "f4", HEAD_LIMIT]  # of the taste with each head item
    pulls: Annotated[Floats, "f4", HEAD_LIMIT]
    match_unit: Annotated[np.float32, "f4"]  # one over the best match of an unrated item
    pull_unit: Annotated[np.float32, "f4"]

    people_count: Annotated[int, "i8"]
    people: Annotated[Ints, "i4", _PEOPLE_LIMIT]
    ties: Annotated[Floats, "f4", (CIRCLE_COUNT, _PEOPLE_LIMIT)]
    voted_count: Annotated[int, "i8"]
    voted: Annotated[Ints, "i4", POOL_LIMIT]
    votes: Annotated[Floats, "f4", (CIRCLE_COUNT, POOL_LIMIT)]  # zeros at `voted_count`
    vote_units: Annotated[Floats, "f4", CIRCLE_COUNT]

    category_count: Annotated[int, "i8"]
    categories: Annotated[Ints, "i4", CATEGORY_LIMIT + 1]
    leanings: Annotated[Floats, "f4", CATEGORY_LIMIT + 1]  # of unit length

    taken_count: Annotated[int, "i8"]

    # These hold nothing from one step to the next.
    rows: Annotated[Ints, "i4", _SOURCE_LIMIT]
    weights: Annotated[Floats, "f4", _SOURCE_LIMIT]
    solver: Annotated[Floats, "f4", 3 * RANK]
    sums: Annotated[Floats, "f4", (5, BATCH_SIZE)]
    pool: Annotated[Ints, "i4", POOL_LIMIT]
    promise: Annotated[Floats, "f4", POOL_LIMIT]
    order: Annotated[Ints, "i4", POOL_LIMIT]
    leaders: Annotated[Ints, "u4", POOL_LIMIT]
    buckets: Annotated[Ints, "u4", POOL_LIMIT]
    bucket_starts: Annotated[Ints, "u4", BUCKET_COUNT]


_FIELDS = get_type_hints(Work, include_extras=True)
_RECORD = np.dtype([(name, *hint.__metadata__) for name, hint in _FIELDS.items()], align=True)


class Workspace(threading.local):
    def __init__(self) -> None:
        self.ranker: object = None  # the last one used, and the compiled code for it
        self.kernel: Any = None
        self.records: Any = np.zeros(1, _RECORD)
        self.slots: Longs = np.zeros((MAP_COUNT, 0), np.int64)

    def fit(self, graph: Graph) -> None:
        """Make room for every row of the graph. Pages that no request touches cost nothing."""
        needed = max(len(graph.starts), len(graph.patches), len(graph.listable))
        if self.slots.shape[1] < needed:
            self.slots = np.zeros((MAP_COUNT, 2 * needed), np.int64)

    @property
    def work(self) -> Work:
        """What this thread's latest request found."""
        return self.records.view(np.recarray)[0]  # type: ignore[no-any-return]


workspace = Workspace()
