"""The items that are rising now, at any speed. They are the same for every user."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import RECENT, VERSION, Graph, entries
from app.data.trends import ALL_TIME, WINDOWS, dated_windows, likes_in
from app.jit.borrowing import small_step, whole
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.tally import Heap, Tally, best_first, enter, offer, reset

# Between a window's count, which favours the slowest, and its share, which favours the fastest.
_WEIGHTS = tuple(size**-0.65 for size in WINDOWS)
LIFETIME_WEIGHT = 1e-3  # where the longer windows reach back into undated actions


class Leaders:
    version: int  # one more than that of the graph they were found in
    windows: int  # see `dated_windows`
    count: int
    items: Annotated[Ints, CONFIG.leaders]
    scores: Annotated[Floats, CONFIG.leaders]


@small_step
def trending_score(graph: Graph, windows: int, item: int) -> np.float32:
    """A window's first like may be chance, so it counts for little."""
    score = np.float32(1e-6 if windows == ALL_TIME else LIFETIME_WEIGHT) * likes_in(
        graph, item, ALL_TIME
    )
    for window in range(windows):
        likes = likes_in(graph, item, window)
        score += np.float32(_WEIGHTS[window]) * max(likes - np.float32(0.8), np.float32(0))
    return score


@pinned
def score_trending(graph: Graph, undated_until: int, items: Ints, scores: Floats) -> None:
    windows = dated_windows(graph, undated_until)
    for at in range(len(items)):
        scores[at] = trending_score(graph, windows, whole(items[at]))


@pinned
def count_likes(graph: Graph, items: Ints, likes: Floats) -> None:
    for at in range(len(items)):
        likes[at] = likes_in(graph, whole(items[at]), ALL_TIME)


@pinned
def find_leaders(
    graph: Graph, undated_until: int, popular: Ints, seen: Tally, into: Sequence[Leaders]
) -> None:
    leaders = into[0]
    leaders.windows = dated_windows(graph, undated_until)
    reset(seen)
    latest, used, held = entries(graph, RECENT, whole(0))[0], whole(0), whole(0)
    for items in (popular[: CONFIG.leaders], latest[max(len(latest) - CONFIG.leader_actions, 0) :]):
        for item in items:
            used = enter(seen, used, item)[1]
    seen.rows[0] = used
    heap = Heap(leaders.scores[:], leaders.items[:])
    # Before the first training, nothing tells which items are popular.
    for at in range(used if len(popular) else len(graph.listable)):
        tried = whole(seen.rows[at + 1]) if len(popular) else at
        score = trending_score(graph, leaders.windows, tried)
        held = offer(heap, held, len(heap.rows), score, tried)
    best_first(heap, held)
    leaders.count, leaders.version = held, graph.ledger[VERSION] + 1
