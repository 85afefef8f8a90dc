"""A dislike pushes away the items that are more like it than like anything that the user likes.

Training would never find this rule: people do go on to pick what resembles their dislikes.
"""

from collections.abc import Sequence

from app.arrays import Floats, Ints
from app.data.likes import DISLIKE
from app.jit.borrowing import small_step, whole
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.context import Context
from app.recommend.ranker import VECTOR_LENGTH, Factors
from app.recommend.retrieval.factors import dot, place_of
from app.recommend.tally import Heap, offer

DISLIKES_COMPARED = 10  # the newest
LIKES_COMPARED = 100
# The cosine from which an item is pushed: for someone with dislikes alone, and with few of them.
NEAR_FROM, VERY_NEAR_FROM = 0.1, 0.6
ROOM = DISLIKES_COMPARED + LIKES_COMPARED
TWIN_WEIGHT = 5  # so that no fame can make up for being all but the same item


@small_step
def cosine(factors: Factors, place: int, other: int) -> float:
    lengths = factors.traits[place, VECTOR_LENGTH] * factors.traits[other, VECTOR_LENGTH]
    return float(dot(factors.vectors[place], factors.vectors[other]) / lengths)


@pinned
def push_away(
    factors: Factors,
    contexts: Sequence[Context],
    room: Ints,
    items: Ints,
    scores: Floats,
    best: Heap,
) -> None:
    """Leaves out the items that are already too low to be among as many as `best` has room for."""
    context, disliked, liked = contexts[0], room[:DISLIKES_COMPARED], room[DISLIKES_COMPARED:]
    dislikes = likes = 0
    for at in range(context.length):
        place = place_of(factors.item_places, whole(context.items[at]))
        if place >= 0 and context.ratings[at] < DISLIKE and dislikes < len(disliked):
            disliked[dislikes] = at
            dislikes += 1
        elif place >= 0 and context.ratings[at] >= CONFIG.disliked_below and likes < len(liked):
            liked[likes] = place
            likes += 1
    near_from = NEAR_FROM + (VERY_NEAR_FROM - NEAR_FROM) * likes / (likes + dislikes + 3)
    held, depth = whole(0), len(best.rows)
    for at in range(len(items) if dislikes else 0):
        if held == depth and scores[at] < best.scores[0]:
            continue
        place, nearest, strength = place_of(factors.item_places, whole(items[at])), near_from, 0.0
        for entry in disliked[: dislikes * (place >= 0)]:
            near = cosine(factors, place, whole(factors.item_places[context.items[entry]]))
            if near > nearest:
                nearest, strength = float(near), 1.0 - float(context.ratings[entry])
        margin = nearest - near_from
        for other in liked[:likes]:
            if margin <= 0:
                break
            margin = min(margin, float(nearest - cosine(factors, place, whole(other))))
        margin = max(margin, 0.0)
        scores[at] -= CONFIG.aversion_penalty * strength * (margin + TWIN_WEIGHT * margin**4)
        held = offer(best, held, depth, scores[at], at)
