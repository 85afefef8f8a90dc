"""Ridge regressions from an item's terms: to who picks it and how many, and to how it is rated."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from app.arrays import Flags, Floats, Ints, Longs
from app.data.dataset import Dataset
from app.data.graph import CATEGORIES, DAY
from app.data.terms import BUCKETS, ITEMS_AT_ONCE, Terms
from app.data.trends import ALL_TIME
from app.jit.borrowing import borrowed
from app.jit.compiled import kernel
from app.rating.factors import BIAS_SHRINKAGE, FactorModel
from app.recommend.content.encoding import encode, weigh_terms
from app.recommend.content.live import are_new
from app.recommend.content.tables import (
    AUDIENCE,
    RATING_CODE,
    Content,
    Encoder,
    untrained_content,
)
from app.recommend.ranker import LEAF, Factors
from app.recommend.retrieval.index import partition
from trainer.run import Run

ROW_LIMIT = 1 << 16  # terms in the regressions, the commonest first
EXAMPLE_LIMIT = 40_000  # items, the best known first
AUDIENCE_PENALTY = 1.0
RATING_PENALTY = 3.0
SOLVER_STEPS = 8
FRESH_FOR = 14 * DAY
IMPORT_SPAN = 600 * 10**6  # items posted this soon after the median one came with it
CHECKED_EVERY = 4  # of so many items, one measures how far the others' regression holds


def fit_content(data: Dataset, factors: Factors, run: Run) -> Content:
    terms = data.descriptions.terms if data.descriptions else None
    if terms is None or not len(terms.codes):
        return untrained_content()
    described = np.flatnonzero(np.diff(terms.starts)).astype(np.int32)
    encoder = _count_terms(terms, described)
    actors = np.bincount(data.actions.items, minlength=data.item_count)
    known = _best_known(described[factors.item_places[described] >= 0], actors)
    if len(known):
        vectors = factors.vectors[factors.item_places[known]]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-9)
        appeals = np.log1p(data.graph.trend_counts[known, ALL_TIME] / np.float32(2))
        targets = np.column_stack([vectors[:, :AUDIENCE], appeals]).astype(np.float32)
        matrix = _term_matrix(encoder, terms, known)
        audiences = _ridge(matrix, targets - targets.mean(axis=0), AUDIENCE_PENALTY)
        encoder = encoder._replace(audiences=audiences, usual_appeal=float(appeals.mean()))
    entries = _encode_all(encoder, terms, described, run)[0]
    return _indexed(encoder, entries, are_new(entries, actors[described]), data.item_count)


def fit_rating_priors(
    content: Content, model: FactorModel, data: Dataset, run: Run
) -> tuple[Content, FactorModel]:
    """Learns what text adds to the prior of an item's rating factors, beyond its categories."""
    counts, encoder = model.item_counts, content.encoder
    described = np.flatnonzero(content.places >= 0).astype(np.int32)
    if (
        not data.descriptions
        or not len(counts)
        or not len(encoder.audiences)
        or not model.has_biases
    ):
        return content, model
    known, terms = _best_known(described[counts[described] > 0], counts), data.descriptions.terms
    if len(known) < CHECKED_EVERY * RATING_CODE:
        return content, model
    # An item with few ratings shows mostly its prior.
    sureness = np.sqrt(counts[known] / (counts[known] + BIAS_SHRINKAGE), dtype=np.float32)[:, None]
    residuals = _beyond_categories(model, data, known)
    residuals -= np.average(residuals, 0, sureness[:, 0] ** 2)
    residuals *= sureness
    # The bias, and the directions in which the factors vary most
    basis = np.zeros((RATING_CODE, residuals.shape[1]), np.float32)
    directions = np.linalg.eigh(residuals[:, :-1].T @ residuals[:, :-1])[1].T[::-1]
    basis[0, -1], basis[1 : len(directions) + 1, :-1] = 1, directions[: RATING_CODE - 1]
    matrix = sparse.csr_array(_term_matrix(encoder, terms, known) * sureness)
    targets = (residuals @ basis.T).astype(np.float32)
    reliance = _reliance(matrix, targets)
    if not reliance.any():
        return content, model
    encoder = encoder._replace(ratings=_ridge(matrix, targets, RATING_PENALTY) * reliance)
    codes = np.zeros((data.item_count, RATING_CODE), np.float32)
    codes[described] = _encode_all(encoder, terms, described, run)[1]
    return content._replace(encoder=encoder), model._replace(item_codes=codes, code_weights=basis)


def _count_terms(terms: Terms, described: Ints) -> Encoder:
    counts = np.zeros(BUCKETS, np.int64)
    for codes in np.array_split(terms.codes, len(terms.codes) // (4 * BUCKETS) + 1):
        counts += np.bincount(codes & (BUCKETS - 1), minlength=BUCKETS)
    shared = np.flatnonzero(counts > 1)
    shared = shared[np.argsort(-counts[shared], kind="stable")[:ROW_LIMIT]]
    rows = np.full(BUCKETS, -1, np.int32)
    rows[shared] = np.arange(len(shared))
    times = terms.posted_at[described]
    latest = int(times.max())
    return untrained_content().encoder._replace(
        rarities=np.log((len(described) + 2) / (counts + 1)).astype(np.float32),
        rows=rows,
        audiences=np.zeros((len(shared), AUDIENCE + 1), np.float32),
        fresh_after=min(max(int(np.median(times)) + IMPORT_SPAN, latest - FRESH_FOR), latest),
    )


def _best_known(items: Ints, counts: Longs | Ints) -> Ints:
    return np.sort(items[np.argsort(-counts[items], kind="stable")[:EXAMPLE_LIMIT]])


def _term_matrix(encoder: Encoder, terms: Terms, items: Ints) -> sparse.csr_array:
    """[item, row of the regressions]"""
    lengths = np.diff(terms.starts)[items]
    starts = np.concatenate([[0], np.cumsum(lengths)])
    codes = terms.codes[
        np.repeat(terms.starts[items] - starts[:-1], lengths) + np.arange(starts[-1])
    ]
    weights = np.empty(len(codes), np.float32)
    _weigh_items(encoder.rarities, starts, codes, weights)
    rows = encoder.rows[codes & (BUCKETS - 1)]
    kept = np.concatenate([[0], np.cumsum(rows >= 0)])[starts].astype(np.int32)
    shape = len(items), len(encoder.audiences)
    return sparse.csr_array((weights[rows >= 0], rows[rows >= 0], kept), shape)


@kernel
def _weigh_items(rarities: Floats, starts: Longs, codes: Ints, weights: Floats) -> None:
    rarities, codes, weights = borrowed((rarities, codes, weights))
    for item in range(len(starts) - 1):
        own = slice(starts[item], starts[item + 1])
        weigh_terms(rarities, codes[own], weights[own])


def _ridge(matrix: sparse.csr_array, targets: Floats, penalty: float) -> Floats:
    """By preconditioned conjugate gradients, for all columns at once."""
    diagonal = (matrix.power(2).sum(axis=0) + np.float32(penalty))[:, None]
    residual = matrix.T @ targets
    solved, direction = np.zeros_like(residual), residual / diagonal
    products = partial(np.einsum, "rk,rk->k")
    error, tiny = products(residual, direction), np.float32(1e-20)
    for _ in range(SOLVER_STEPS):
        image = matrix.T @ (matrix @ direction) + np.float32(penalty) * direction
        length = error / (products(direction, image) + tiny)
        solved += length * direction
        residual -= length * image
        former, error = error, products(residual, scaled := residual / diagonal)
        direction = scaled + error / (former + tiny) * direction
    return np.ascontiguousarray(solved, np.float32)


def _reliance(matrix: sparse.csr_array, targets: Floats) -> Floats:
    """By column, how much of a prediction holds on other items, less what chance may explain."""
    is_checked = np.random.default_rng(0).random(len(targets)) < 1 / CHECKED_EVERY
    weights = _ridge(matrix[~is_checked], targets[~is_checked], RATING_PENALTY)
    predicted = matrix[is_checked] @ weights
    hits = predicted * targets[is_checked]
    surely = hits.sum(axis=0) - 2 * np.sqrt(len(hits)) * hits.std(axis=0)
    slopes = hits.sum(axis=0) / (np.square(predicted).sum(axis=0) + 1e-12)
    return np.asarray(slopes.clip(0, 1.25) * (surely > 0), np.float32)


def _beyond_categories(model: FactorModel, data: Dataset, items: Ints) -> Floats:
    side = model.items
    vectors: Floats = side.vectors[items, : len(side.prior_mean)]
    for relation, first, count in side.feature_groups:
        if relation == CATEGORIES and count:
            starts, columns, values = data.item_categories
            marks = sparse.csr_array((values, columns, starts), (data.item_count, count))[items]
            sizes = np.maximum(marks.sum(axis=1), 1)[:, None] ** side.feature_power
            vectors -= marks @ side.feature_weights[first : first + count] / sizes
    return vectors


def _encode_all(encoder: Encoder, terms: Terms, items: Ints, run: Run) -> tuple[Any, Floats]:
    chunks = np.array_split(items, len(items) // ITEMS_AT_ONCE + 1)
    entries, codes = zip(*run.threads.each(partial(encode, encoder, terms), chunks), strict=True)
    return np.concatenate(entries), np.concatenate(codes)


def _indexed(encoder: Encoder, entries: Any, is_new: Flags, item_count: int) -> Content:
    vectors = entries["vector"].astype(np.float32)
    vectors[:, AUDIENCE:] /= 2  # as a search weighs them
    new, proven = (
        [rows[leaf] for leaf in partition(vectors[rows], LEAF)]
        for rows in (np.flatnonzero(is_new), np.flatnonzero(~is_new))
    )
    centres = np.array([entries["vector"][leaf].mean(axis=0) for leaf in new + proven])
    # A tight leaf has a long centre, and must not seem to promise more for that alone.
    centres *= np.sqrt(127 / (np.linalg.norm(centres, axis=1, keepdims=True) + 1))
    entries, places = entries[np.concatenate(new + proven)], np.full(item_count, -1, np.int32)
    places[entries["item"]] = np.arange(len(entries))
    starts = np.cumsum([0, *map(len, new + proven)])
    return Content(encoder, entries, places, starts, np.rint(centres).astype(np.int8), len(new))
