"""Implicit factors: a weighted factorisation of what users met and whom they know."""

import numpy as np
from scipy import sparse

from app.arrays import Csr, Floats, Ints
from app.data.dataset import Dataset
from app.data.graph import KIND_MASK, RATING
from app.data.trends import ESTABLISHED_FROM
from app.jit.compiled import kernel
from app.recommend.config import CONFIG
from app.recommend.ranker import Factors
from app.recommend.retrieval.factors import RANK, solve_factors
from app.recommend.retrieval.index import index_factors
from trainer.ranking.groups import fit_groups
from trainer.ranking.training_set import TrainingSet
from trainer.run import Run
from trainer.workers import Block

EPOCHS = 8
CONFIDENCE_PER_ROOT = 0.8  # of the number of cells for each action
MOST_CONFIDENCE = 80
NOISE_PENALTY = 0.55
GROUPED_USERS = 30_000
GROUPED_ITEMS = 4096  # the first places
FEWEST_FRIENDS = 3  # a person's vector is made of their friends' tastes, and must hide each one


def fit_factors(training: TrainingSet, data: Dataset, run: Run) -> Factors:
    interests = training.by_user(training.interests)
    people, friendships = _friendships(data, training)
    # The emptier the matrix, the less an absent action says.
    cells = np.count_nonzero(np.diff(interests.indptr)) * len(training.items)
    confidence = min(CONFIDENCE_PER_ROOT * np.sqrt(cells / max(interests.nnz, 1)), MOST_CONFIDENCE)
    both = sparse.csr_array(sparse.hstack([interests, friendships], format="csr"))
    del interests
    users = np.random.default_rng(0).permutation(np.flatnonzero(np.bincount(training.users)))
    users = users[:GROUPED_USERS]
    grouped, both = _rows(both[users]), both[np.diff(both.indptr) > 0]
    vectors = _alternate(both, float(confidence), run)
    del both
    counts = data.user_count, data.item_count
    factors = index_factors(
        training.items, vectors, _traits(data, training), people, confidence, counts
    )
    tastes = np.empty((len(users), RANK), np.float32)
    _solve_rows(grouped, vectors, factors.confidence, tastes)
    likes = training.by_user(training.likes)
    columns = training.items.searchsorted(factors.items[:GROUPED_ITEMS])
    centres, group_likes = fit_groups(tastes, likes[users][:, columns])
    return factors._replace(group_centres=centres, group_likes=group_likes)


def _traits(data: Dataset, training: TrainingSet) -> Floats:
    """How active each item's people are, and how often they come back to it.

    They are centred, so that an item which is newer than the training counts as a usual one.
    """
    actions = data.actions
    repeats = np.sqrt(np.maximum(actions.values - 1, 0)) * (actions.stamps & KIND_MASK != RATING)
    counts, activity, repeated = (
        np.bincount(actions.items, weights, data.item_count)[training.items]
        for weights in (None, np.log1p(training.history_lengths)[actions.users], repeats)
    )
    traits = np.column_stack([activity / counts, repeated / (counts + 5)])
    return np.asarray(traits - counts @ traits / max(counts.sum(), 1), np.float32)


def _friendships(data: Dataset, training: TrainingSet) -> tuple[Ints, sparse.csr_array]:
    """The people whom several established users know, and [user, person] how closely."""
    is_established = training.history_lengths >= ESTABLISHED_FROM
    trusters, trustees, weights = data.trust.where(is_established[data.trust.sources])
    trust = sparse.csr_array((weights, (trusters, trustees)), shape=(data.user_count,) * 2)
    closeness = sparse.csr_array(np.float32(CONFIG.friend_weight) * (trust + trust.T))
    people = np.flatnonzero(np.diff(closeness.indptr) >= FEWEST_FRIENDS)
    return people.astype(np.int32), closeness[:, people]


def _alternate(matrix: sparse.csr_array, confidence: float, run: Run) -> Floats:
    """One vector a column, in the basis that `solve_factors` expects, strongest direction first."""
    if not matrix.nnz:
        return np.zeros((matrix.shape[1], RANK), np.float32)
    # A random matrix with these sums has singular values up to `noise`; the penalty follows it.
    noise = sum(np.sqrt(matrix.sum() / length) for length in matrix.shape)
    penalty = NOISE_PENALTY * (1 + confidence) * float(noise) + 1e-6
    by_user, by_column = run.shard(_rows(matrix)), run.shard(_rows(matrix.T.tocsr()))
    vectors = np.random.default_rng(0).standard_normal((matrix.shape[0], RANK), np.float32)
    vectors /= np.float32(np.sqrt(len(vectors)))
    shrink = np.ones(RANK)
    sides = [by_column, *[by_user, by_column] * (EPOCHS - 1)]
    for done, side in enumerate(sides, 1):
        solved = side.map(_solve_block, shared=(vectors, confidence))
        del vectors
        gram = np.sum([gram for _, gram in solved], axis=0, dtype=np.float64)
        strengths, directions = np.linalg.eigh(gram * np.outer(shrink, shrink))
        strengths, directions = strengths[::-1].clip(0), directions[:, ::-1]
        # Undo the other side's basis, then move to the one where Gram + penalty is the identity.
        basis = shrink[:, None] * directions / np.sqrt(strengths + penalty)
        shrink = 1 / np.sqrt(strengths + penalty)
        vectors = _rotated([block for block, _ in solved], basis.astype(np.float32), run)
        del solved
        run.report(done / len(sides))
    return vectors


def _rows(matrix: sparse.csr_array) -> Csr:
    return Csr(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
    )


def _rotated(blocks: list[Floats], basis: Floats, run: Run) -> Floats:
    ends = np.cumsum([*map(len, blocks)])
    vectors = np.empty((ends[-1], RANK), np.float32)
    parts = zip(blocks, np.split(vectors, ends[:-1]), strict=True)
    run.threads.each(lambda part: np.matmul(part[0], basis, out=part[1]), parts)
    return vectors


def _solve_block(block: Block, others: Floats, confidence: float) -> tuple[Floats, Floats]:
    solved = np.empty((len(block.rows.starts) - 1, RANK), np.float32)
    _solve_rows(block.rows, others, confidence, solved)
    return solved, solved.T @ solved


@kernel
def _solve_rows(rows: Csr, others: Floats, confidence: float, solved: Floats) -> None:
    spare = np.empty(3 * RANK, np.float32)
    for at in range(len(solved)):
        held = slice(rows.starts[at], rows.starts[at + 1])
        solve_factors(others, rows.columns[held], rows.values[held], confidence, solved[at], spare)
