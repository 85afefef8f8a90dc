"""The ridge regression of every row on its partners: the inner step of ALS and of Gibbs sampling.

For each row, over its entries e with partner vectors v_e, the answer x minimises

    α Σ (value_e − offset_e − x·v_e)² + (x − m)ᵀ (Λ + count · diag(per_rating)) (x − m)

or, given a generator, is drawn from the Gaussian with half of that as its negative log density.
"""

from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats
from app.jit.lanes import aligned_zeros, padded
from trainer.rating.classic.kernels.ridge import solve_whitened
from trainer.rating.normals import QUANTILES
from trainer.workers import Block, Shards


class Solution(NamedTuple):
    vectors: Floats
    squared_errors: Floats  # per row, Σ (value_e − offset_e − x·v_e)² at the answer


class _Problem(NamedTuple):
    """What all rows share, in coordinates where Λ is the identity and `per_rating` diagonal."""

    partners: Floats  # rows of [offset, whitened vector, padding]
    per_rating: Floats
    whiten: Floats
    restore: Floats
    noise_precision: float
    seed: int | None


def solve_rows(
    shards: Shards,
    partners: Floats,
    precision: Floats | Doubles,
    *,
    means: Floats | Doubles | None = None,
    per_rating: Floats | Doubles | float = 0.0,
    noise_precision: float = 1.0,
    biased: bool = False,
    generator: np.random.Generator | None = None,
) -> Solution:
    """`means` is one vector for all rows, or one for each.

    With `biased`, vectors end in a bias: a partner's is the offset, and 1 takes its place.
    """
    size = len(precision)
    width = padded(size + 1)
    lower = np.linalg.cholesky(precision.astype(np.float64))
    basis = np.linalg.inv(lower).T
    growth = np.zeros(width, np.float32)
    if np.any(per_rating):
        growth[1 : size + 1], rotation = np.linalg.eigh((basis.T * per_rating) @ basis)
        lower, basis = lower @ rotation, basis @ rotation
    whiten, mapping = np.zeros((2, size, width), np.float32)
    whiten[:, 1 : size + 1], mapping[:, 1 : size + 1] = lower, basis
    restore = mapping.T.copy()
    if biased:
        mapping[-1] = np.arange(width) == 0
    table = np.matmul(partners, mapping, out=aligned_zeros(len(partners), width))
    if biased:
        table += restore[:, -1].copy()
    seed = None if generator is None else int(generator.integers(2**63))
    problem = _Problem(table, growth, whiten, restore, float(noise_precision), seed)
    if means is not None and means.ndim == 2:
        parts = shards.map(_solve_block, [means], [problem])
    else:
        parts = shards.map(_solve_block, [], [means, problem])
    return Solution(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def _solve_block(block: Block, means: Floats | Doubles | None, problem: _Problem) -> Solution:
    size, width = problem.whiten.shape
    row_count = len(block.rows.starts) - 1
    vectors, errors = aligned_zeros(row_count, width), np.empty(row_count, np.float32)
    if means is not None:
        vectors[:] = means.astype(np.float32, copy=False) @ problem.whiten
    solve_whitened(
        block.rows,
        problem.partners.reshape(-1),
        problem.per_rating,
        np.float32(problem.noise_precision),
        size + 1,
        QUANTILES[:0] if problem.seed is None else QUANTILES,
        np.random.PCG64([problem.seed or 0, block.number]).random_raw(1),
        vectors.reshape(-1),
        errors,
    )
    return Solution(vectors @ problem.restore, errors)
