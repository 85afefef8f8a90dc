"""Finding the largest few of many values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.arrays import Longs


def best_places(keys: NDArray[Any], count: int) -> Longs:
    """The places of the largest keys, in order. Of equal keys the first leads."""
    places = np.arange(len(keys))
    if len(keys) > count > 0:
        least = np.partition(keys, -count)[-count]
        places = np.append(np.flatnonzero(keys > least), np.flatnonzero(keys == least)[:count])
    return places[np.argsort(-keys[places], kind="stable")[:count]]
