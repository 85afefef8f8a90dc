"""What training leaves of the items' content."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints, Longs
from app.data.graph import NEVER
from app.recommend.records import new_records

AUDIENCE = 64  # dimensions that say who would pick the item, predicted from its terms
SKETCH = 64  # a random projection of the terms themselves, which needs no training
WIDTH = AUDIENCE + SKETCH
KEPT_TERMS = 64
RATING_CODE = 8  # numbers from which the rating model shifts a new item's prior
UNTRAINED_RARITY = 4.0


class Entry:
    """One item. The vector's halves and the weights have a length of up to 1, in 127ths."""

    item: np.int32
    is_fresh: np.int32  # it arrived after most of the catalogue, and lately
    appeal: np.float32  # the predicted log(1 + likes)
    vector: Annotated[NDArray[np.int8], WIDTH]
    terms: Annotated[NDArray[np.uint16], KEPT_TERMS]
    weights: Annotated[NDArray[np.int8], KEPT_TERMS]


class Encoder(NamedTuple):
    """Turns terms into an entry. Untrained, it has one bucket that stands for all."""

    rarities: Floats  # per bucket
    rows: Ints  # bucket -> row of the two regressions, or -1
    audiences: Floats  # [row, dimension], and the appeal last
    ratings: Floats  # [row, code]; empty where text says nothing of ratings
    usual_appeal: float
    fresh_after: int


class Content(NamedTuple):
    """Entries are stored leaf after leaf. A leaf holds alike items, and those of new ones lead."""

    encoder: Encoder
    entries: Any
    places: Ints  # item -> entry, or -1
    leaf_starts: Longs
    centres: NDArray[np.int8]
    new_leaves: int


def untrained_content() -> Content:
    encoder = Encoder(
        np.full(1, UNTRAINED_RARITY, np.float32),
        np.full(1, -1, np.int32),
        np.empty((0, AUDIENCE + 1), np.float32),
        np.empty((0, RATING_CODE), np.float32),
        0.0,
        NEVER,
    )
    leaves = np.zeros(1, np.int64), np.empty((0, WIDTH), np.int8)
    return Content(encoder, new_records(Entry, 0), np.empty(0, np.int32), *leaves, 0)
