"""Features from the rating model."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import RATED, RATERS, Graph, degree, entries
from app.data.trends import ignored_likes
from app.jit.borrowing import whole
from app.jit.lanes import prefetch
from app.jit.pinning import pinned
from app.rating.factors import FactorModel
from app.rating.predict import rate_vectors, shrunk_mean
from app.rating.standing import keep_raters
from app.recommend.context import Context
from app.recommend.features.declared import Features

LIKE_THRESHOLD = 5 / 6  # normalised: halfway between three stars and four


@pinned
def describe_ratings(
    model: FactorModel,
    graph: Graph,
    contexts: Sequence[Context],
    taste: Floats,
    vectors: Floats,
    items: Ints,
    rows: Sequence[Features],
    predicted: Floats,
) -> None:
    """Predicts unclipped ratings from current vectors, and describes as many as there are rows."""
    context, origin, slope = contexts[0], graph.origin, graph.slope
    given = entries(graph, RATED, context.user)[1]
    for at in range(len(items)):
        prefetch(graph.item_totals, items[at])
        predicted[at] = rate_vectors(model, graph, taste[0], given, whole(items[at]), vectors[at])[
            0
        ]
    for at in range(len(rows)):
        item, features = whole(items[at]), rows[at]
        total, count = graph.item_totals[item], degree(graph, RATERS, item)
        if model.newcomer_allowance < 1 and ignored_likes(graph, item) > 0:
            total, count = keep_raters(graph, model.newcomer_allowance, item, items[:0], given[:0])
        mean = shrunk_mean(total, count, model.mean)
        features.mean_rating = np.float32((mean - origin) * slope)
        features.predicted_rating = (predicted[at] - origin) * slope
        margin = (features.predicted_rating - LIKE_THRESHOLD) / context.rating_spread
        features.like_chance = margin / np.sqrt(1 + margin * margin)
