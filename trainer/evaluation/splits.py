"""Ways to hold ratings out of a data set."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.arrays import Flags, Longs
from app.data.dataset import Coo, Dataset
from app.errors import InvalidInputError


class Holdout(NamedTuple):
    """`train` keeps every row number and every edge, and none of the `test` ratings."""

    train: Dataset
    test: Coo


def hold_out(data: Dataset, held: Flags) -> Holdout:
    return Holdout(data.with_ratings(~held), data.ratings.where(held))


def random_split(data: Dataset, share: float, seed: int) -> Holdout:
    """Rounds down, so at least one rating is left to train on, and `test` may be empty."""
    count = len(data.ratings.values)
    return hold_out(data, np.random.default_rng(seed).permutation(count) < int(share * count))


def k_fold(data: Dataset, folds: int, seed: int) -> Iterator[Holdout]:
    """Every rating is tested exactly once."""
    fold_of = np.random.default_rng(seed).permutation(len(data.ratings.values)) % folds
    return (hold_out(data, fold_of == fold) for fold in range(folds))


def time_cut(times: Longs, share: float) -> int:
    """The last time before the newest share. A moment stays whole, so the share is not exact."""
    if times.min() == times.max():
        raise InvalidInputError("A split by time needs rows with different timestamps.")
    return int(min(np.quantile(times, 1 - share, method="lower"), times[times < times.max()].max()))
