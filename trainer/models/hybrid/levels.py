"""Choose the levels that ratings are sorted into, and the thresholds between them."""

import numpy as np
from scipy.special import ndtr, ndtri

from app.arrays import Floats, Rows, Scale
from app.engine.levels import VALUE

MOST_LEVELS = 32
OUTERMOST_SCORE = 3.0  # a finer scale is rounded to quantiles, evenly spaced up to this score
IMAGINED_RATINGS = 0.1  # at each level, so that an end of the scale is possible though unseen
UNBOUNDED = 30.0


def choose_levels(ratings: Floats, scale: Scale) -> Floats:
    """Thresholds under which a standard normal score gives each level its observed share."""
    values = np.unique(ratings)
    reach = values[-1] - values[0] or scale.high - scale.low
    ends = np.clip([values[0] - reach, values[-1] + reach], *scale)
    if len(values) > MOST_LEVELS:
        shares = ndtr(np.linspace(-OUTERMOST_SCORE, OUTERMOST_SCORE, MOST_LEVELS))
        values = np.quantile(ratings, shares, method="nearest")
    values = np.union1d(values, ends.astype(np.float32))
    counts = np.bincount(_nearest(values, ratings), minlength=len(values)) + IMAGINED_RATINGS
    thresholds = ndtri(np.cumsum(counts)[:-1] / counts.sum())
    bounds = np.concatenate([[-UNBOUNDED], thresholds, [UNBOUNDED]])
    return np.column_stack([values, bounds[:-1], bounds[1:]]).astype(np.float32)


def as_levels(ratings: Rows, levels: Floats) -> Rows:
    """The same rows, with each rating replaced by the number of its level."""
    return ratings._replace(values=_nearest(levels[:, VALUE], ratings.values).astype(np.float32))


def _nearest(values: Floats, ratings: Floats) -> np.ndarray:
    return np.searchsorted(values[:-1] + np.diff(values.astype(np.float64)) / 2, ratings)
