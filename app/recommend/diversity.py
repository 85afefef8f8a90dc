"""Keeps near-duplicates apart, by maximal marginal relevance (Carbonell and Goldstein, 1998)."""

import numpy as np

from app.recommend.likeness import category_cosines, taste_cosines, title_cosines
from app.recommend.orders import Audience
from app.recommend.pipeline import Ranked

POOL = 150  # the best items, which are reordered; any others follow them
STRENGTH = 6.0  # at full diversity, a duplicate falls behind the whole pool
UNRELATED, DUPLICATE = 0.3, 0.8  # likenesses at which the penalty starts, and is whole


def diversify(audience: Audience, ranked: Ranked, count: int, diversity: float) -> Ranked:
    """It goes by rank, since each order's scores have a scale of their own."""
    pool, live = ranked.items[:POOL], audience.live
    tastes = taste_cosines(audience.recommender.ranker.factors, pool)
    titles, categories = title_cosines(live, pool), category_cosines(live, pool)
    likeness = 1 - (1 - 0.8 * tastes.clip(0)) * (1 - 0.8 * titles) * (1 - 0.3 * categories)
    penalties = np.clip((likeness - UNRELATED) / (DUPLICATE - UNRELATED), 0, 1) ** 2
    penalties *= STRENGTH * diversity

    relevance = -np.log1p(np.arange(len(ranked.items), dtype=np.float32))
    order, scores = np.arange(len(relevance))[:count], relevance[:count] - STRENGTH * diversity
    left = relevance[:POOL].copy()
    for place in range(min(count, len(pool))):
        order[place] = best = left.argmax()
        scores[place], left[best] = left[best], -np.inf
        np.minimum(left, relevance[:POOL] - penalties[best], out=left)
    return Ranked(
        ranked.items[order],
        scores.astype(np.float32),
        ranked.predicted_ratings[order],
        ranked.is_personal,
    )
