"""Ratings as ordered levels: a rating says between which two thresholds a normal score fell."""

import math

import numpy as np

from app.arrays import Floats
from app.jit.compiled import inner

# The columns of a table of levels: the rating, ascending, and the scores that give it.
VALUE, LOWER, UPPER = 0, 1, 2

CDF_REACH = 6
CDF_STEPS = 128  # per standard deviation
CDF: Floats = np.array(
    [
        math.erfc((CDF_REACH - step / CDF_STEPS) / math.sqrt(2)) / 2
        for step in range(2 * CDF_REACH * CDF_STEPS + 2)
    ],
    np.float32,
)
FARTHEST_TAIL = 8.0
NARROWEST = 1e-4  # the thresholds of a very rare level can round to the same number


@inner
def normal_cdf(score: np.float32) -> np.float32:
    """From a table, to within 2e-6."""
    reach = np.float32(CDF_REACH)
    place = ((min(score, reach) if score > -reach else -reach) + reach) * np.float32(CDF_STEPS)
    step = np.uint32(place)
    return np.float32(CDF[step] + (place - np.float32(step)) * (CDF[step + 1] - CDF[step]))


@inner
def rating_moments(
    levels: Floats, activation: np.float32, scale: np.float32, variance: np.float32
) -> tuple[float, float]:
    """The rating's mean and variance when scale · score ~ N(activation, variance)."""
    sharpness = np.float32(1) / np.sqrt(variance)
    lowest = float(levels[0, VALUE])
    mean = square = below = 0.0
    for level in range(1, len(levels)):
        reached = normal_cdf((activation - scale * levels[level, LOWER]) * sharpness)
        height = levels[level, VALUE] - lowest
        mean += reached * (height - below)
        square += reached * (height * height - below * below)
        below = height
    return lowest + mean, max(square - mean * mean, 0.0)


@inner
def score_bounds(levels: Floats, rating: np.float32) -> tuple[float, float]:
    """The scores that give this rating. One between two levels takes a share of each."""
    above = 0
    while above < len(levels) - 1 and levels[above, VALUE] < rating:
        above += 1
    below = max(above - 1, 0)
    gap = float(levels[above, VALUE] - levels[below, VALUE])
    share = min((rating - levels[below, VALUE]) / gap, 1.0) if gap else 0.0
    return (
        levels[below, LOWER] + share * (levels[above, LOWER] - levels[below, LOWER]),
        levels[below, UPPER] + share * (levels[above, UPPER] - levels[below, UPPER]),
    )


@inner
def truncated_moments(lower: float, upper: float) -> tuple[float, float]:
    """The mean of a standard normal held between two bounds, and the variance that this removes."""
    sign, upper = 1.0, max(upper, lower + NARROWEST)
    if lower + upper < 0:  # erfc is precise in the upper tail only
        sign, lower, upper = -1.0, -upper, -lower
    if lower > FARTHEST_TAIL:
        return sign * lower, 1.0
    mass = math.erfc(lower / math.sqrt(2)) - math.erfc(upper / math.sqrt(2))
    mass *= math.sqrt(math.pi / 2)
    at_lower, at_upper = math.exp(-lower * lower / 2) / mass, math.exp(-upper * upper / 2) / mass
    mean = at_lower - at_upper
    return sign * mean, mean * mean + upper * at_upper - lower * at_lower
