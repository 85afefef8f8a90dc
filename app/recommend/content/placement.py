"""Where new items stand in a list.

The reranker learns from items with a history, so it can neither tell new ones apart nor be trusted
to give them a chance. Their content orders them, and they enter at fixed places of the whole list.
"""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import ACTORS, Graph, degree
from app.jit.borrowing import small_step, step, whole
from app.jit.pinning import pinned
from app.recommend.content.live import ContentIndex
from app.recommend.content.search import (
    APPEAL_WEIGHT,
    AUDIENCE_WEIGHT,
    FRESH_BONUS,
    OVERLAP_WEIGHT,
    entry_at,
    is_new,
)
from app.recommend.features.declared import Features
from app.recommend.policy import low_rating_penalty
from app.recommend.retrieval.factors import place_of
from app.recommend.tally import Heap, best_first, offer

# Counted from 0. An item that nobody has met can win the 3rd, 8th, 13th … place by its score.
OPEN_EVERY, OPEN_PLACE = 5, 2
# The 8th, 18th … are given to a new item that suits the user.
GIVEN_EVERY, GIVEN_PLACE = 10, 7
RIVALS = 10  # it suits if its merit is near the mean of so many items around its place
OPTIMISM = 1.5
LEAST_MATCH = 1.5
TURN_WEIGHT = 0.5  # against the likes that a new item has had, so that others get their turn
RATING_WEIGHT = 3.0
GAP = 2e-5  # between scores that would be equal


@pinned
def place_new_items(
    index: ContentIndex,
    graph: Graph,
    items: Ints,
    rows: Sequence[Features],
    has_ratings: bool,
    shown: int,
    is_bounded: bool,
    scores: Floats,
    keys: Floats,
    orders: Ints,
) -> None:
    """Rewrites the scores so that they give the order. `shown` items were on earlier pages.

    `keys` and `orders` are room to work in: four rows and three, each as long as the items.
    """
    count = len(items)
    merits = keys[3]
    met, new, unmet = Heap(keys[0], orders[0]), Heap(keys[1], orders[1]), Heap(keys[2], orders[2])
    met_count = new_count = unmet_count = whole(0)
    for at in range(count):
        item, row = whole(items[at]), rows[at]
        place, is_unmet = place_of(index.places, item), degree(graph, ACTORS, item) == 0
        appeal = APPEAL_WEIGHT * float(row.popularity)
        is_queued = is_unmet
        if place >= 0 and is_new(graph, entry_at(index, place)):
            entry = entry_at(index, place)
            appeal = APPEAL_WEIGHT * float(entry.appeal) + FRESH_BONUS * int(entry.is_fresh)
            appeal -= TURN_WEIGHT * float(row.popularity)
            is_queued = is_unmet or _match(row) >= LEAST_MATCH
        rating = RATING_WEIGHT * row.predicted_rating - has_ratings * low_rating_penalty(row)
        merits[at] = _match(row) + appeal + rating
        if is_queued:
            new_count = offer(new, new_count, count, merits[at], at)
        if is_unmet:
            unmet_count = offer(unmet, unmet_count, count, scores[at], at)
        else:
            met_count = offer(met, met_count, count, scores[at], at)
    if new_count:
        for heap, held in ((met, met_count), (new, new_count), (unmet, unmet_count)):
            best_first(heap, held)
        ladder = Heap(met.scores[:met_count], met.rows[:met_count])
        # The unmet items share out their own scores, in the order of their merits.
        queue, dealt = Heap(new.scores[:new_count], new.rows[:new_count]), 0
        for turn in range(new_count):
            is_unmet = degree(graph, ACTORS, whole(items[queue.rows[turn]])) == 0
            queue.scores[turn] = unmet.scores[dealt] if is_unmet else -np.inf
            dealt += is_unmet
        _merge(ladder, queue, merits, rows, shown, is_bounded, scores)


@small_step
def _match(row: Features) -> float:
    return float(AUDIENCE_WEIGHT * row.text_audience + OVERLAP_WEIGHT * row.text_overlap)


@step
def _merge(
    ladder: Heap,
    queue: Heap,
    merits: Floats,
    rows: Sequence[Features],
    shown: int,
    is_bounded: bool,
    scores: Floats,
) -> None:
    """The ladder holds the met items by score, and the queue the new ones by merit."""
    for at in range(len(scores)):
        scores[at] = np.inf  # not placed yet
    rung, turn, last = 0, 0, np.inf
    for place in range(shown, shown + len(scores)):
        while rung < len(ladder.rows) and scores[ladder.rows[rung]] < np.inf:
            rung += 1
        while turn < len(queue.rows) and scores[queue.rows[turn]] < np.inf:
            turn += 1
        if rung == len(ladder.rows):
            chosen, score = queue.rows[turn], queue.scores[turn]
        else:
            chosen, score = ladder.rows[rung], ladder.scores[rung]
            if turn < len(queue.rows):
                entrant = queue.rows[turn]
                if queue.scores[turn] > score and (
                    place % OPEN_EVERY == OPEN_PLACE or not is_bounded
                ):
                    chosen, score = entrant, queue.scores[turn]
                elif place % GIVEN_EVERY == GIVEN_PLACE and _match(rows[entrant]) >= LEAST_MATCH:
                    rivals, bar = ladder.rows[max(rung - RIVALS // 2, 0) :][:RIVALS], 0.0
                    for rival in rivals:
                        bar += merits[rival] / len(rivals)
                    if merits[entrant] + OPTIMISM >= bar:
                        chosen, score = entrant, (score + min(last, score + 1)) / 2
        scores[chosen] = last = min(score, last - GAP)
