"""Dense item-to-item regressions within one block of items."""

import numpy as np
from scipy.linalg import lapack

from app.arrays import Floats, Ints, Longs
from app.jit.compiled import kernel
from trainer.ranking.training_set import TrainingSet

PENALTY_PER_ACTION = 1.0  # acts as dropout, so popular items do not just copy each other
FLAT_PENALTY_PER_ROOT = 10.0  # of the mean number of actions
LEAST_PENALTY = 50.0
ACTIVITY_POWER = 0.4
ACTIVITY_FLOOR = 5
TOGETHER_FLOOR = 5.0
TOGETHER_POWER = 0.5

ORDER_FADE = 0.75
ORDER_PENALTY_PER_ACTION = 1.0
ORDER_PENALTY = 60.0
COUNT_FADE = 0.3
COUNT_FLOOR = 10.0
FAINTEST_STEP = 0.02


def user_weights(lengths: Longs) -> Floats:
    """Pairs grow with the square of a history, so the few busiest users would drown the rest."""
    weights = (lengths + ACTIVITY_FLOOR) ** -ACTIVITY_POWER
    return np.asarray(weights * (lengths.sum() + 1) / (weights @ lengths + 1), np.float32)


def fit_ease(
    block: TrainingSet, values: Floats, weights: Floats, sources: int
) -> tuple[Floats, Floats]:
    """[source, target] Steck's EASE, and the cosine of the two items' people."""
    size, some = len(block.items), values > 0
    users, columns, values = block.users[some], block.columns[some], values[some]
    pairs = np.zeros((size, size), np.float32)
    _add_pairs(users, columns, values, weights, pairs)
    gram = pairs + pairs.T
    counts = np.bincount(columns, np.square(values) * weights[users], size).astype(np.float32)
    floored = counts + np.float32(TOGETHER_FLOOR)
    together = np.multiply(
        gram[:sources], floored ** np.float32(-TOGETHER_POWER), out=pairs[:sources]
    )
    together *= floored[:sources, None] ** np.float32(TOGETHER_POWER - 1)
    flat = FLAT_PENALTY_PER_ROOT * np.sqrt(counts.mean() + 1) + LEAST_PENALTY
    inverse = _inverse(gram, counts * (1 + PENALTY_PER_ACTION) + flat)
    ease = inverse[:sources]
    ease /= -inverse.diagonal()
    np.fill_diagonal(ease, 0)
    return ease, together


def fit_order(block: TrainingSet, sources: int) -> list[Floats]:
    """[source, target] what comes next and what came before: regressed, then counted.

    With h the sum of a user's earlier items, each faded by f a step, ridge regression of the next
    item on h needs C = Σ h nextᵀ and Σ h hᵀ, which is near (f (C + Cᵀ) + counts) / (1 − f²).
    """
    size, dated = len(block.items), block.positions >= 0
    if not dated.any():
        return []
    actions = (
        block.users[dated],
        block.columns[dated],
        block.interests[dated],
        block.positions[dated],
    )
    counts = np.bincount(actions[1], np.square(actions[2]), size).astype(np.float32)

    def steps(fade: float) -> Floats:
        sums = np.zeros((size, size), np.float32)
        fades = fade ** np.arange(np.log(FAINTEST_STEP) / np.log(fade))
        _add_steps(*actions, fades.astype(np.float32), sums)
        return sums

    following = steps(ORDER_FADE)
    gram = following + following.T
    gram *= np.float32(ORDER_FADE)
    inverse = _inverse(gram, counts * (1 + ORDER_PENALTY_PER_ACTION) + ORDER_PENALTY)[:sources]
    inverse *= np.float32(1 - ORDER_FADE**2)
    lanes = [inverse @ following, inverse @ following.T]
    following, scales = steps(COUNT_FADE), 1 / (counts[:sources, None] + np.float32(COUNT_FLOOR))
    lanes += [following[:sources] * scales, np.multiply(following.T[:sources], scales, order="C")]
    for lane in lanes:
        np.fill_diagonal(lane, 0)
    return lanes


def _inverse(gram: Floats, diagonal: Floats) -> Floats:
    """Of a symmetric matrix with this diagonal, which it overwrites."""
    np.fill_diagonal(gram, diagonal)
    # The transpose is in Fortran order, which lets LAPACK work in place.
    factor, _ = lapack.spotrf(gram.T, overwrite_a=True)
    triangle, _ = lapack.spotri(factor, overwrite_c=True)
    inverse: Floats = np.add(triangle, triangle.T, order="C")
    np.fill_diagonal(inverse, triangle.diagonal())
    return inverse


@kernel
def _add_pairs(users: Ints, columns: Ints, values: Floats, weights: Floats, sums: Floats) -> None:
    """Each pair of one user's actions is added once, on either side of the diagonal."""
    first = 0
    for at in range(len(users)):
        first = first if users[at] == users[first] else at
        own, weight = sums[columns[at]], weights[users[at]] * values[at]
        for other in range(np.uint64(first), np.uint64(at)):
            own[np.uint32(columns[other])] += weight * values[other]


@kernel
def _add_steps(
    users: Ints, columns: Ints, values: Floats, positions: Longs, fades: Floats, sums: Floats
) -> None:
    for at in range(len(users)):
        own, user, position, value = sums[columns[at]], users[at], positions[at] + 1, values[at]
        for later in range(np.uint64(at + 1), np.uint64(len(users))):
            between = np.uint64(positions[later] - position)
            if users[later] != user or between >= len(fades):
                break
            own[np.uint32(columns[later])] += fades[between] * value * values[later]
