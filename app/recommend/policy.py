"""Rules that stand outside the learned score, and the final order."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats, Ints
from app.jit.borrowing import small_step, whole
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.features.declared import Features
from app.recommend.tally import Heap, best_first, offer


@small_step
def low_rating_penalty(row: Features) -> float:
    return CONFIG.dislike_penalty * max(CONFIG.disliked_below - float(row.predicted_rating), 0.0)


@pinned
def apply_rules(
    rows: Sequence[Features], has_ratings: bool, novelty: float, scores: Floats
) -> None:
    for at in range(len(rows)):
        row = rows[at]
        inexperience = np.exp(np.float32(-2) * row.history_length)
        scores[at] += (
            (CONFIG.trust_bonus + CONFIG.newcomer_trust_bonus * inexperience) * row.trustees_share
            - has_ratings * low_rating_penalty(row)
            - CONFIG.novelty_penalty * novelty * row.popularity
        )


@pinned
def order_page(items: Ints, scores: Floats, page: Heap) -> int:
    """Fills the page with the positions of the best items. Of equal scores, lower rows lead."""
    held = whole(0)
    for at in range(len(items)):
        held = offer(page, held, len(page.rows), scores[at], whole(items[at]))
    best_first(page, held)
    for place in range(held):
        at = 0
        while items[at] != page.rows[place]:
            at += 1
        page.rows[place] = at
    return held
