"""Choose the levels that ratings are sorted into, and learn the thresholds between them."""

import numpy as np
from scipy.special import ndtr, ndtri

from app.arrays import Csr, Floats, Longs, Scale

MOST_LEVELS = 32
MOST_STARS = 12  # up to here, spacing by share predicts best and nothing need be learned
OUTERMOST_SCORE = 3.3  # a finer scale is rounded to quantiles, evenly spaced up to this score
IMAGINED_RATINGS = 0.1  # at each level, so that an end of the scale is possible though unseen
UNBOUNDED = 30.0
MOST_EVENNESS = 0.98  # what is left keeps levels apart however close their ratings are
LEAST_CURVATURE = 30.0  # slows the blend where there is little to learn it from


class Levels:
    """Thresholds blend two spacings: by the share of ratings below, and by the rating itself.

    The first suits stars that pile up at one end, and the second suits measurements.
    """

    def __init__(self, ratings: Floats, scale: Scale) -> None:
        values = np.unique(ratings)
        reach = values[-1] - values[0] or scale.high - scale.low
        ends = np.clip([values[0] - reach, values[-1] + reach], *scale)
        if len(values) > MOST_LEVELS:
            shares = ndtr(np.linspace(-OUTERMOST_SCORE, OUTERMOST_SCORE, MOST_LEVELS))
            values = np.quantile(ratings, shares, method="nearest")
        self._values = np.union1d(values, ends.astype(np.float32))
        self._midpoints = self._values[:-1] + np.diff(self._values.astype(np.float64)) / 2
        counts = np.bincount(self._nearest(ratings), minlength=len(self._values)) + IMAGINED_RATINGS
        self._by_share = ndtri(np.cumsum(counts)[:-1] / counts.sum())

        # Lay the even spacing over the other, so that a blend neither shifts nor stretches scores.
        self._towards_even = np.zeros(len(self._midpoints))
        if len(self._midpoints) > 2:
            weights = np.exp(-(self._by_share**2) / 4)
            line = np.polynomial.Polynomial.fit(self._midpoints, self._by_share, 1, w=weights)
            self._towards_even = line(self._midpoints).clip(-10, 10) - self._by_share
        self.evenness = 0.0
        self.is_fine = len(values) > MOST_STARS

    def table(self) -> Floats:
        thresholds = self._by_share + self.evenness * self._towards_even
        bounds = np.concatenate([[-UNBOUNDED], thresholds, [UNBOUNDED]])
        return np.column_stack([self._values, bounds[:-1], bounds[1:]]).astype(np.float32)

    def numbered(self, ratings: Csr) -> Csr:
        """The same rows, with each rating replaced by the number of its level."""
        return ratings._replace(values=self._nearest(ratings.values).astype(np.float32))

    def adapt(self, ratings: Floats, centres: Floats, sharpnesses: Floats) -> None:
        """One scoring step for the blend, given the normal that each rating's score came from."""
        levels = self._nearest(ratings)
        bounds = (self.table()[levels, 1:].T.astype(np.float64) - centres) * sharpnesses
        motions = np.pad(self._towards_even, 1)[[levels, levels + 1]] * sharpnesses
        gains = motions * np.exp(-(bounds**2) / 2) / np.sqrt(2 * np.pi)
        slopes = (gains[1] - gains[0]) / (ndtr(bounds[1]) - ndtr(bounds[0]) + 1e-6)
        step = slopes.sum() / (slopes @ slopes + LEAST_CURVATURE)
        self.evenness = float(np.clip(self.evenness + step, 0, MOST_EVENNESS))

    def _nearest(self, ratings: Floats) -> Longs:
        return np.searchsorted(self._midpoints, ratings)
