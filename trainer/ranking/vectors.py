"""Taste vectors: weighted matrix factorisation of what users rated and whom they know."""

from functools import partial

import numpy as np
from scipy import sparse

from app.arrays import Csr, Floats
from app.jit.compiled import kernel
from app.recommend.taste import solve_taste
from app.recommend.workspace import RANK
from trainer.run import Run
from trainer.workers import Block

EPOCHS = 10
CONFIDENCE_PER_ROOT = 0.6  # of the number of cells for each rating
MOST_CONFIDENCE = 80
NOISE_PENALTY = 0.55


def choose_confidence(interests: sparse.csr_array) -> float:
    """The emptier the matrix, the less an absent rating says."""
    users = np.count_nonzero(np.diff(interests.indptr))
    return float(
        min(
            CONFIDENCE_PER_ROOT * np.sqrt(users * interests.shape[1] / max(interests.nnz, 1)),
            MOST_CONFIDENCE,
        )
    )


def fit_vectors(matrix: sparse.csr_array, confidence: float, run: Run) -> Floats:
    """One vector a column, in the basis that `solve_taste` expects, strongest direction first."""
    matrix = matrix[np.diff(matrix.indptr) > 0]
    if not matrix.nnz:
        return np.zeros((matrix.shape[1], RANK), np.float32)
    # A random matrix with these sums has singular values up to `noise`; the penalty follows it.
    noise = sum(np.sqrt(matrix.sum() / length) for length in matrix.shape)
    penalty = NOISE_PENALTY * (1 + confidence) * float(noise)
    by_user, by_column = (
        run.threads.shard(_rows(matrix)),
        run.threads.shard(_rows(matrix.T.tocsr())),
    )
    start = np.random.default_rng(0).standard_normal((matrix.shape[0], RANK), np.float32)
    vectors, shrink = start / np.float32(np.sqrt(len(start))), np.ones(RANK, np.float32)
    sides = [by_column, *[by_user, by_column] * (EPOCHS - 1)]
    for done, side in enumerate(sides, 1):
        solved = side.map(_solve_block, shared=(vectors, confidence))
        gram = np.sum([gram for _, gram in solved], axis=0, dtype=np.float64)
        strengths, directions = np.linalg.eigh(gram * np.outer(shrink, shrink))
        strengths, directions = strengths[::-1], directions[:, ::-1]
        # Undo the other side's basis, then move to the one where Gram + penalty is the identity.
        basis = shrink[:, None] * directions / np.sqrt(strengths + penalty)
        shrink = 1 / np.sqrt(strengths + penalty)
        rotate = partial(_rotate, basis.astype(np.float32))
        vectors = np.concatenate(run.threads.each(rotate, [block for block, _ in solved]))
        run.report(done / len(sides))
    return vectors


def solve_tastes(matrix: sparse.csr_array, vectors: Floats, confidence: float, run: Run) -> Floats:
    """Each row's taste, as a request would find it."""
    solved = run.threads.shard(_rows(matrix)).map(_solve_block, shared=(vectors, confidence))
    return np.concatenate([block for block, _ in solved])


def _rows(matrix: sparse.csr_array) -> Csr:
    return Csr(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data)


def _rotate(basis: Floats, vectors: Floats) -> Floats:
    return vectors @ basis


def _solve_block(block: Block, others: Floats, confidence: float) -> tuple[Floats, Floats]:
    solved = np.empty((len(block.rows.starts) - 1, RANK), np.float32)
    _solve_rows(block.rows, others, confidence, solved, np.empty(3 * RANK, np.float32))
    return solved, solved.T @ solved


@kernel
def _solve_rows(
    rows: Csr, others: Floats, confidence: float, solved: Floats, spare: Floats
) -> None:
    for at in range(len(solved)):
        first, last = rows.starts[at], rows.starts[at + 1]
        solve_taste(
            others, rows.columns[first:last], rows.values[first:last], confidence, solved[at], spare
        )
