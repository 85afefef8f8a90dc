"""The regression that gives each user or item its own prior mean."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from app.arrays import Csr, Floats, Longs, row_of_each_entry
from app.data.graph import RATERS, TRUSTED_BY, TRUSTS
from app.jit.lanes import LANES
from app.rating.factors import LOG_COUNT
from trainer.rating.hybrid.feature_kernels import add_evidence, draw_weights
from trainer.rating.normals import QUANTILES
from trainer.workers import Threads

POWER = 0.5
# A lone rating marks nothing: its feature could only repeat the partner's own vector.
DISCOUNT = 1.0
VARIANCE_SHARE = 0.15  # the first guess at a weight's variance, as a share of a vector's
IMAGINED_WEIGHTS = 1.0  # the strength of that guess
# A weight's prior mean is its group's coupling β times its source. Until data says otherwise,
# people are a little like those they trust.
TRUST_COUPLING = 0.15
COUPLING_VARIANCE = 0.01


def revised(variances: Floats, moments: Floats, guess: Floats, strength: float) -> Floats:
    """Half a step of MacKay's evidence update.

    It counts only what the data determined. A Gibbs draw would also count all that was just drawn
    from the prior, which on sparse data is nearly everything, and so would stay where it started.
    """
    shares, squares = moments
    estimate = (squares + strength * guess) / (shares + strength)
    halfway: Floats = np.sqrt(variances * estimate)
    return halfway


class Features:
    """A constant, the log of the rating count, and one feature for each column of each relation.

    Weights are held in strips of columns, [strip, feature, lane], which are drawn side by side.
    """

    def __init__(self, counts: Longs, members: Mapping[np.int64, Csr], guess: Floats) -> None:
        """`members[relation]` lists the rows that each feature marks. Ratings come first."""
        logs = np.log(np.maximum(counts, 1))
        self._typical_log = float(np.average(logs, weights=counts))
        self._relations = [LOG_COUNT, *members]
        everyone = np.array([0, len(counts)]), np.arange(len(counts), dtype=np.int32)
        groups = [
            Csr(*everyone, np.ones(len(counts), np.float32)),
            Csr(*everyone, (logs - self._typical_log).astype(np.float32)),
            *(_with_shares(relation, rows, len(counts)) for relation, rows in members.items()),
        ]
        lengths = [np.diff(rows.starts) for rows in groups]
        self.usual_log = float(logs[counts > 0].mean())
        marked = np.bincount(row_of_each_entry(groups[2]), groups[2].values, len(lengths[2]))
        self._usual_marks = (marked / np.count_nonzero(counts)).astype(np.float32)
        self._group_starts = np.cumsum([0, *map(len, lengths)])
        self._rows = Csr(
            np.cumsum(np.concatenate([[0], *lengths])),
            np.concatenate([rows.columns for rows in groups]),
            np.concatenate([rows.values for rows in groups]),
        )
        self._guess = VARIANCE_SHARE * guess.reshape(-1, 1, LANES)
        self._variances = self._guess.repeat(len(groups), axis=1)
        shape = len(self._guess), self._group_starts[-1], LANES
        self._weights, self._totals = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self._sources = np.zeros(shape, np.float32)
        guesses = [
            0,
            0,
            *(TRUST_COUPLING * (relation in (TRUSTS, TRUSTED_BY)) for relation in members),
        ]
        self._coupling_guess = np.array(guesses, np.float32)[:, None]
        self._couplings = self._coupling_guess * np.ones_like(self._variances)

    def set_sources(self, relation: np.int64, vectors: Floats) -> None:
        """Give each feature the vector of the user or item that it stands for."""
        group = self._relations.index(relation) + 1
        features = slice(*self._group_starts[group : group + 2])
        self._sources[:, features] = vectors.reshape(len(vectors), -1, LANES).swapaxes(0, 1)

    def draw(
        self,
        evidence: Floats,
        row_variances: Floats,
        prior_means: Floats,
        vectors: Floats,
        seeds: NDArray[np.uint64],
        threads: Threads,
    ) -> Floats:
        """Draw the weights, move the rows along with them, and return the moments for `adapt`."""
        moments = np.empty((len(evidence), 4, *self._variances.shape[1:]), np.float32)
        precisions = np.reciprocal(np.where(row_variances > 0, row_variances, np.inf))

        def draw_strip(strip: int) -> None:
            add_evidence(evidence[strip], 1.0, strip * LANES, prior_means, vectors)
            draw_weights(
                *self._rows,
                self._group_starts,
                precisions[strip * LANES :],
                np.sqrt(self._variances[strip]),
                self._couplings[strip],
                self._sources[strip],
                QUANTILES,
                seeds[strip:],
                np.empty(LANES, np.float32),
                evidence[strip],
                self._weights[strip],
                self._totals[strip],
                moments[strip],
            )
            add_evidence(evidence[strip], -1.0, strip * LANES, prior_means, vectors)

        threads.each(draw_strip, range(len(evidence)))
        return moments.swapaxes(0, 1)

    def adapt(self, moments: Floats) -> None:
        held = self._variances / COUPLING_VARIANCE + np.finfo(np.float32).tiny
        slope = moments[2] + held * (self._coupling_guess - self._couplings)
        self._couplings += slope / (moments[3] + held) / 2
        self._variances = revised(self._variances, moments[:2], self._guess, IMAGINED_WEIGHTS)

    def take_totals(self) -> Floats:
        """Each feature's conditional means since the last call, summed. Row 0 is the constant."""
        totals = np.hstack(list(self._totals))
        self._totals.fill(0)
        return totals

    def split(self, weights: Floats) -> tuple[Floats, Floats, list[tuple[np.int64, Floats]]]:
        """From each feature's weights: a `Side`'s prior mean, its cold-start part, and groups."""
        constant, per_log, *groups = np.split(weights, self._group_starts[1:-1])
        cold_start = self.usual_log * per_log[0] + self._usual_marks @ groups[0]
        mean = constant[0] - self._typical_log * per_log[0] + cold_start
        groups = [np.vstack([per_log, cold_start]), *groups]
        return mean, cold_start, list(zip(self._relations, groups, strict=True))


def _with_shares(relation: np.int64, members: Csr, row_count: int) -> Csr:
    marks = np.maximum(np.bincount(members.columns, minlength=row_count), 1)
    discount = DISCOUNT if relation <= RATERS else 0
    shares = ((marks - discount) / marks ** (1 + POWER)).astype(np.float32)[members.columns]
    if relation in (TRUSTS, TRUSTED_BY):
        shares *= members.values
    kept = np.flatnonzero(shares)
    return Csr(np.searchsorted(kept, members.starts), members.columns[kept], shares[kept])
