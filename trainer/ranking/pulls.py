"""How strongly rating one head item predicts rating another: Steck's EASE (2019)."""

import numpy as np
from scipy import linalg, sparse

from app.arrays import Floats, Ints
from app.jit.compiled import kernel

PENALTY_PER_RATING = 1.0  # acts as dropout, so popular items do not just copy each other
FLAT_PENALTY_PER_ROOT = 10.0  # of the mean number of ratings
LEAST_PENALTY = 50.0
ACTIVITY_POWER = 0.4
ACTIVITY_FLOOR = 5


def fit_pulls(interests: sparse.csr_array) -> tuple[Floats, Floats]:
    """[source, target] the regression weights; and the share of each item that they explain."""
    size = interests.shape[1]
    gram = np.zeros((size, size), np.float32)
    interests.sort_indices()
    starts, columns = interests.indptr.astype(np.int32), interests.indices.astype(np.int32)
    _add_pairs(starts, columns, interests.data, _user_weights(interests.sum(axis=1)), gram)
    counts = gram.diagonal().copy()
    diagonal = (
        counts * (1 + PENALTY_PER_RATING)
        + FLAT_PENALTY_PER_ROOT * np.sqrt(counts.mean() + 1)
        + LEAST_PENALTY
    )
    np.fill_diagonal(gram, diagonal)
    # The transpose is in Fortran order, which lets LAPACK work in place.
    factor, _ = linalg.lapack.spotrf(gram.T, overwrite_a=True)
    triangle, _ = linalg.lapack.spotri(factor, overwrite_c=True)
    precisions = triangle.diagonal().copy()
    pulls = (triangle + triangle.T) / -precisions
    np.fill_diagonal(pulls, 0)
    return np.ascontiguousarray(pulls), (diagonal - 1 / precisions) / (counts + 1)


def _user_weights(lengths: Floats) -> Floats:
    """Pairs grow with the square of a history, so the few busiest users would drown the rest."""
    weights = (lengths + ACTIVITY_FLOOR) ** -ACTIVITY_POWER
    return np.asarray(weights * (lengths.sum() + 1) / (weights @ lengths + 1), np.float32)


@kernel
def _add_pairs(
    starts: Ints, columns: Ints, values: Floats, user_weights: Floats, gram: Floats
) -> None:
    """Add each row's weighted outer product to the lower triangle."""
    for row in range(len(starts) - 1):
        items, weights = (
            columns[starts[row] : starts[row + 1]],
            values[starts[row] : starts[row + 1]],
        )
        for at in range(len(items)):
            sums, weight = gram[items[at]], user_weights[row] * weights[at]
            for other in range(at + 1):
                sums[np.uint32(items[other])] += weight * weights[other]
