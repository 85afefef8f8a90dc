"""What training leaves for ranking."""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints


class Ranker(NamedTuple):
    blend: Floats


def untrained_ranker() -> Ranker:
    return Ranker(np.ones(3, np.float32))


def without_users(ranker: Ranker, rows: Ints) -> Ranker:
    return ranker
