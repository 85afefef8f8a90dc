"""What training leaves for ranking: plain arrays and numbers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bytes, Floats, Ints, Longs
from app.data.graph import KIND_MASK, NEVER
from app.data.vocabulary import Texts, pack_texts
from app.jit.lanes import LANES
from app.recommend.config import CONFIG
from app.recommend.content.tables import Content, untrained_content

LEAF = 64  # vectors in a leaf of the index
VECTOR_LENGTH, ACTOR_ACTIVITY, REPEAT_RATE = range(3)  # the columns of `Factors.traits`


class Site(NamedTuple):
    """How to read this site's actions."""

    worth: Floats  # per kind of action, from 0 to 1: how much it tells of a user's taste
    rarity: Floats  # per kind of event: its log rarity, less that of a usual event
    undated_until: int  # times up to this one say only when the data was loaded
    walk_steps: int  # how many actions a request may read to find like-minded people


class Tiles(NamedTuple):
    """Vectors as bytes, laid out to be scored a leaf at a time."""

    steps: NDArray[np.int8]  # [leaf, dimension, vector]
    scales: Floats  # per vector


class Factors(NamedTuple):
    """Implicit factors. Items are stored by place, leaf after leaf, and people after them."""

    vectors: Floats
    traits: Floats
    items: Ints  # place -> item
    item_places: Ints  # item -> place, or -1
    person_places: Ints  # user -> place, or -1
    confidence: float  # how much more an action counts than its absence
    leaves: Tiles
    centres: Tiles  # of the leaves
    spreads: Floats  # per dimension
    group_centres: Floats  # the tastes of groups of users, at unit length
    group_likes: Floats  # [place, group] what closeness to the group adds to the chance of a like


class Links(NamedTuple):
    """For each item, the items that it says most about, strongest first."""

    starts: Longs
    targets: Ints
    steps: NDArray[np.int8]  # [link, lane]; see `retrieval/links.py` for the lanes
    scales: Floats  # [item, lane]
    # What retrieval reads: two mixes of the lanes, for lasting taste and for recent actions
    pulls: Bytes  # [mix, link]
    pull_scales: Floats  # [item, mix]
    units: Floats  # [mix, lane] what makes each lane as large as the mix


class Network(NamedTuple):
    """score = features · linear + max(features · hidden + offsets, 0) · outputs"""

    features: Texts  # the name of each row of `linear` and `hidden`
    linear: Floats
    hidden: Floats
    offsets: Floats
    outputs: Floats


class Ranker(NamedTuple):
    site: Site
    factors: Factors
    links: Links
    content: Content
    network: Network
    popular: Ints  # all items, the most liked first
    notable_users: Ints  # whom to suggest when nothing is known


def untrained_ranker() -> Ranker:
    """It has no rows, so it ranks from the live graph alone, by each feature's prior weight."""

    def floats(*shape: int) -> Floats:
        return np.zeros(shape, np.float32)

    rows, rank = np.empty(0, np.int32), CONFIG.rank
    tiles = Tiles(np.empty((0, rank, LEAF), np.int8), floats(0))
    return Ranker(
        Site(floats(KIND_MASK + 1) + 1, floats(KIND_MASK + 1), NEVER, CONFIG.walk_steps),
        Factors(
            floats(0, rank),
            floats(0, 3),
            rows,
            rows,
            rows,
            0.0,
            tiles,
            tiles,
            floats(rank),
            floats(0, rank),
            floats(0, 0),
        ),
        Links(
            np.zeros(1, np.int64),
            rows,
            np.empty((0, LANES), np.int8),
            floats(0, LANES),
            np.empty((2, 0), np.uint8),
            floats(0, 2),
            floats(2, LANES),
        ),
        untrained_content(),
        Network(pack_texts([]), floats(0), floats(0, 0), floats(0), floats(0)),
        rows,
        rows,
    )


def without_users(ranker: Ranker, rows: Ints) -> Ranker:
    """A copy that holds nothing about these users."""
    vectors, places = ranker.factors.vectors.copy(), ranker.factors.person_places.copy()
    known = rows[(rows >= 0) & (rows < len(places))]
    vectors[places[known][places[known] >= 0]] = 0
    places[known] = -1
    return ranker._replace(
        factors=ranker.factors._replace(vectors=vectors, person_places=places),
        notable_users=ranker.notable_users[~np.isin(ranker.notable_users, rows)],
    )
