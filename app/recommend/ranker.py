"""What training leaves for ranking."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints
from app.recommend.signals import TRAIT_COUNT, fixed_blend
from app.recommend.workspace import CO_RATER_STEPS

LIKED_FROM = 0.75  # a like is a rating in the top quarter of the scale
LIKE = 0.9999  # the same as approval, with room for rounding


class Ranker(NamedTuple):
    """Items are stored by place: the most rated comes first. The first places are the head."""

    popular: Ints  # place -> item
    item_places: Ints  # item -> place
    traits: Floats  # per place
    # The places of the items that have a taste vector, then people as others' friends.
    vectors: Floats
    item_vector_count: int
    person_places: Ints  # user -> row of `vectors`, or -1
    confidence: float  # how much more a rated item counts than an unrated one
    # One column a head item. The rows are each head item's pull on it when rated, the same
    # when liked, and its taste vector.
    head: NDArray[np.int8]
    head_scales: Floats  # per row of `head`
    group_centres: Floats  # the tastes of groups of users, at unit length
    group_likes: Floats  # [head item, group] what closeness to the group adds to a like's chance
    # Row 0 weighs the signals. Each later row is a rectified unit: weights, offset, output weight.
    blend: Floats
    co_rater_steps: int  # how many ratings a request may read to find like-minded people
    notable_users: Ints  # whom to suggest when nothing is known
    top_rating: float  # the highest seen in training


def untrained_ranker() -> Ranker:
    """It has no rows, so it ranks from the live graph alone."""
    no_rows = np.empty(0, np.int32)
    return Ranker(
        popular=no_rows,
        item_places=no_rows,
        traits=np.empty((0, TRAIT_COUNT), np.float32),
        vectors=np.empty((0, 0), np.float32),
        item_vector_count=0,
        person_places=no_rows,
        confidence=0.0,
        head=np.empty((0, 0), np.int8),
        head_scales=np.empty(0, np.float32),
        group_centres=np.empty((0, 0), np.float32),
        group_likes=np.empty((0, 0), np.float32),
        blend=fixed_blend(),
        co_rater_steps=CO_RATER_STEPS,
        notable_users=no_rows,
        top_rating=float(np.finfo(np.float32).max),
    )


def approval_scale(ranker: Ranker, low: float, high: float) -> tuple[float, float]:
    """The origin and slope that take the lowest rating to 0, and the weakest like to 1."""
    reach = LIKED_FROM * (min(high, ranker.top_rating) - low)
    return (low, 1 / reach) if reach > 0 else (low - 1, 1.0)  # with one value, all are likes


def without_users(ranker: Ranker, rows: Ints) -> Ranker:
    """A copy that holds nothing about these users."""
    rows = rows[(rows >= 0) & (rows < len(ranker.person_places))]
    vectors, places = ranker.vectors.copy(), ranker.person_places.copy()
    vectors[places[rows][places[rows] >= 0]] = 0
    places[rows] = -1
    notable = ranker.notable_users[~np.isin(ranker.notable_users, rows)]
    return ranker._replace(vectors=vectors, person_places=places, notable_users=notable)
