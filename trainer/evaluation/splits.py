"""Ways to hold ratings out of a data set."""

from typing import NamedTuple

import numpy as np

from app.arrays import Flags
from app.engine.dataset import Dataset, Links


class Holdout(NamedTuple):
    """`train` keeps every row number and every edge, and none of the `test` ratings."""

    train: Dataset
    test: Links


def hold_out(data: Dataset, held: Flags) -> Holdout:
    return Holdout(data.with_ratings(~held), data.ratings.where(held))


def random_split(data: Dataset, share: float, seed: int) -> Holdout:
    """Rounds down, so at least one rating is left to train on, and `test` may be empty."""
    count = len(data.ratings.values)
    return hold_out(data, np.random.default_rng(seed).permutation(count) < int(share * count))
