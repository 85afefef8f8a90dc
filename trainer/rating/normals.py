"""Standard normal draws at about a nanosecond each, since a Gibbs sweep needs one per parameter.

SplitMix64 bits pick among 65,536 equally likely quantiles, so no draw lies beyond 4.3 deviations.
"""

import numpy as np
from scipy.special import ndtri

from app.arrays import Floats
from app.jit.compiled import inner

QUANTILES: Floats = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)
DRAWS_PER_WORD = 4


@inner
def fill_normal(target: Floats, count: int, state: np.uint64, quantiles: Floats) -> np.uint64:
    """Fill `count` places, rounded up to a multiple of four, and return the next state."""
    for at in range(0, count, DRAWS_PER_WORD):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        for k in range(DRAWS_PER_WORD):
            target[np.uint64(at + k)] = quantiles[(bits >> np.uint64(16 * k)) & np.uint64(0xFFFF)]
    return state
