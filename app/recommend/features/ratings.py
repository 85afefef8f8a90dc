"""Features from the rating model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import CATEGORIES, RATED, RATERS, Graph, degree, row, row_digest
from app.data.trends import ignored_likes
from app.jit.borrowing import borrowed, spliced, whole
from app.jit.pinning import pinned
from app.rating.factors import FactorModel
from app.rating.foldin import (
    MOST_RATERS,
    code_digest,
    counted_row,
    is_as_trained,
    solve_vector,
    user_vector,
)
from app.rating.predict import rate_vectors, shrunk_mean
from app.rating.standing import count_established
from app.recommend.context import Context
from app.recommend.features.declared import Features

LIKE_THRESHOLD = 5 / 6  # normalised: halfway between three stars and four
SOLVED_LIMIT = 4096


class SolvedItems(NamedTuple):
    """Vectors solved for items that have outgrown their trained ones, as trending items have."""

    digests: Longs
    vectors: Floats


def no_solved_items(model: FactorModel) -> SolvedItems:
    width = model.items.vectors.shape[1]
    return SolvedItems(
        np.zeros(SOLVED_LIMIT, np.int64), np.empty((SOLVED_LIMIT, width), np.float32)
    )


@spliced
def current_vector(model: FactorModel, graph: Graph, solved: SolvedItems, item: int) -> Floats:
    if is_as_trained(model, graph, item):
        return model.items.vectors[item, :]
    slot = item % SOLVED_LIMIT
    digest = row_digest(graph, RATERS, item) + row_digest(graph, CATEGORIES, item) + item + 1
    # A rater who becomes established starts to count. The newest accounts are the last.
    digest += count_established(graph, row(graph, RATERS, item)[0][-MOST_RATERS:]) << 32
    digest += code_digest(model, item)
    if solved.digests[slot] != digest:
        vector = solve_vector(model, graph, RATERS, item)
        for k in range(len(vector)):
            solved.vectors[slot, k] = vector[k]
        solved.digests[slot] = digest
    return solved.vectors[slot, :]


@pinned
def describe_ratings(
    model: FactorModel,
    graph: Graph,
    solved: SolvedItems,
    contexts: Sequence[Context],
    items: Ints,
    rows: Sequence[Features],
    predicted: Floats,
) -> None:
    """Also fills in the predicted ratings, unclipped."""
    model, graph, solved, rows = borrowed((model, graph, solved, rows))
    context, origin, slope = contexts[0], graph.origin, graph.slope
    factors, given = user_vector(model, graph, context.user), row(graph, RATED, context.user)[1]
    for at in range(len(items)):
        item, features = whole(items[at]), rows[at]
        vector = current_vector(model, graph, solved, item)
        predicted[at] = rate_vectors(model, graph, factors, given, item, vector)[0]
        total, count = graph.item_totals[item], degree(graph, RATERS, item)
        if model.newcomer_allowance < 1 and ignored_likes(graph, item) > 0:
            counted = counted_row(graph, model.newcomer_allowance, RATERS, item)[1]
            total, count = 0.0, len(counted)
            for rating in counted:
                total += rating
        mean = shrunk_mean(total, count, model.mean)
        features.mean_rating = np.float32((mean - origin) * slope)
        features.predicted_rating = (predicted[at] - origin) * slope
        margin = (features.predicted_rating - LIKE_THRESHOLD) / context.rating_spread
        features.like_chance = margin / np.sqrt(1 + margin * margin)
