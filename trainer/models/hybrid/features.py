"""The regression that gives each user or item its own prior mean."""

from collections.abc import Mapping

import numpy as np

from app.arrays import Doubles, Floats, Longs, Rows
from app.engine.factors import LOG_COUNT
from app.engine.graph import RATERS, TRUSTED_BY, TRUSTS
from trainer.kernels.hybrid_features import draw_weights
from trainer.kernels.lanes import LANES
from trainer.kernels.normals import QUANTILES
from trainer.workers import Threads

POWER = 0.5
# A lone rating marks nothing: its feature could only echo the partner's own vector.
DISCOUNT = 1.0
VARIANCE_SHARE = 0.3  # the first guess at a weight's variance, as a share of a vector's
IMAGINED_WEIGHTS = 1.0  # the strength of that guess


def revised(variances: Floats, moments: Doubles, guess: Floats, strength: float) -> Floats:
    """Half a step of MacKay's evidence update.

    It counts only what the data determined. A Gibbs draw would also count all that was just drawn
    from the prior, which on sparse data is nearly everything, and so would stay where it started.
    """
    shares, squares = moments
    estimate: Doubles = (squares + strength * guess) / (shares + strength)
    return np.sqrt(variances * estimate).astype(np.float32)


class Features:
    """A constant, the log of the rating count, and one feature for each column of each relation.

    Weights are held in strips of columns, [strip, feature, lane], which are drawn side by side.
    """

    def __init__(self, counts: Longs, members: Mapping[np.int64, Rows], guess: Floats) -> None:
        """`members[relation]` lists, for each feature, the rows that it marks."""
        logs = np.log(np.maximum(counts, 1))
        self._typical_log = float(np.average(logs, weights=counts))
        self._relations = [LOG_COUNT, *members]
        everyone = np.array([0, len(counts)]), np.arange(len(counts), dtype=np.int32)
        groups = [
            Rows(*everyone, np.ones(len(counts), np.float32)),
            Rows(*everyone, (logs - self._typical_log).astype(np.float32)),
            *(_with_shares(relation, rows, len(counts)) for relation, rows in members.items()),
        ]
        lengths = [np.diff(rows.starts) for rows in groups]
        self._group_starts = np.cumsum([0, *map(len, lengths)])
        self._rows = Rows(
            np.cumsum(np.concatenate([[0], *lengths])),
            np.concatenate([rows.columns for rows in groups]),
            np.concatenate([rows.values for rows in groups]),
        )
        self._guess = VARIANCE_SHARE * guess.reshape(-1, 1, LANES)
        self._variances = self._guess.repeat(len(groups), axis=1)
        shape = len(self._guess), self._group_starts[-1], LANES
        self._weights, self.means = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

    def draw(
        self, evidence: Floats, generator: np.random.Generator, threads: Threads, adapt: bool
    ) -> None:
        """Leaves in `evidence` what the new weights do not explain."""
        seeds = generator.integers(2**64, size=(len(evidence), 1), dtype=np.uint64)
        moments = np.zeros((len(evidence), 2, *self._variances.shape[1:]))

        def draw_strip(strip: int) -> None:
            draw_weights(
                *self._rows,
                self._group_starts,
                self._variances[strip],
                QUANTILES,
                seeds[strip],
                evidence[strip],
                self._weights[strip],
                self.means[strip],
                moments[strip],
            )

        threads.each(draw_strip, range(len(evidence)))
        if adapt:
            self._variances = revised(
                self._variances, moments.swapaxes(0, 1), self._guess, IMAGINED_WEIGHTS
            )

    def split(self, weights: Floats) -> tuple[Floats, list[tuple[np.int64, Floats]]]:
        """One row of weights a feature, as the prior mean and the groups of a `Side`."""
        constant, *groups = np.split(weights, self._group_starts[1:-1])
        mean = constant[0] - self._typical_log * groups[0][0]
        return mean, list(zip(self._relations, groups, strict=True))


def _with_shares(relation: np.int64, members: Rows, row_count: int) -> Rows:
    marks = np.maximum(np.bincount(members.columns, minlength=row_count), 1)
    discount = DISCOUNT if relation <= RATERS else 0
    shares = ((marks - discount) / marks ** (1 + POWER)).astype(np.float32)[members.columns]
    if relation in (TRUSTS, TRUSTED_BY):
        shares *= members.values
    kept = np.flatnonzero(shares)
    return Rows(np.searchsorted(kept, members.starts), members.columns[kept], shares[kept])
