"""Finding the largest few of many values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.arrays import Longs

SORTED_WHOLE = 300


def best_places(keys: NDArray[Any], count: int) -> Longs:
    """The places of the largest keys, in order. Of equal keys the first leads."""
    if len(keys) <= max(count, SORTED_WHOLE) or not count:
        return (-keys).argsort(kind="stable")[:count]
    least = np.partition(keys, -count)[-count]
    places = np.append(np.flatnonzero(keys > least), np.flatnonzero(keys == least)[:count])
    return places[np.argsort(-keys[places], kind="stable")[:count]]
