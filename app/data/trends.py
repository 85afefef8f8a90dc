"""Live counts of each item's likes among the site's latest actions, at several speeds.

Windows are measured in actions rather than in hours, so they suit any pace, and neither a quiet
month nor a stray timestamp empties them. A window leaves out the whole moment at its edge, so an
import that stamps every row alike sets no trend. Each person counts once for an item.

`Graph.trend_counts` is [item, window] for established accounts, then the same for new ones. The
last window is all time. `Graph.trend_edges` holds the time after which each of the others starts.
"""

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import ESTABLISHED_LIKES, KIND_BITS, NEVER, NEW_LIKES, RECENT, Graph, entries
from app.data.likes import DISLIKE, LIKE
from app.jit.borrowing import small_step, step, whole

WINDOWS = (32, 128, 512, 2048, 8192, 32768, 131072)
ALL_TIME = len(WINDOWS)
NEW_ACCOUNTS = ALL_TIME + 1  # where their counts begin
RECENT_LIMIT = 160_000  # actions kept, with some to spare for deletions
ESTABLISHED_FROM = 3  # actions
LENIENCE = 3  # how many times their share of the whole site new accounts may have of one item


@small_step
def trend_weight(normalised: float, action_count: int) -> int:
    """Half-likes: 2 for a like and 1 for a middling rating. Negative marks a new account."""
    halves = int(normalised >= LIKE) + int(normalised >= DISLIKE)
    return halves if action_count >= ESTABLISHED_FROM else -halves


@small_step
def likes_in(graph: Graph, item: int, window: int) -> np.float32:
    """Accounts cost nothing to make, so new ones can at most double what the others say.

    Where they are rare, they can add little more than their usual share.
    """
    established = graph.trend_counts[item, window]
    new = graph.trend_counts[item, NEW_ACCOUNTS + window]
    if new > 1:
        odds = graph.ledger[NEW_LIKES] / (graph.ledger[ESTABLISHED_LIKES] + 1)
        new = min(new, int(min(LENIENCE * odds, 1.0) * established) + 1)
    return np.float32(0.5) * np.float32(established + new)


@small_step
def ignored_likes(graph: Graph, item: int) -> np.float32:
    """Of all time: those of new accounts that are past the limit."""
    halves = graph.trend_counts[item, ALL_TIME] + graph.trend_counts[item, NEW_ACCOUNTS + ALL_TIME]
    return np.float32(0.5) * np.float32(halves) - likes_in(graph, item, ALL_TIME)


@small_step
def dated_windows(graph: Graph, undated_until: int) -> int:
    """How many of the windows hold only actions whose times mean something."""
    windows = 0
    while windows < ALL_TIME and graph.trend_edges[windows] >= undated_until:
        windows += 1
    return windows


@small_step
def _count(counts: Ints, item: int, window: int, weight: float, sign: int) -> None:
    counts[item, window + NEW_ACCOUNTS * (weight < 0)] += sign * int(abs(weight))


@small_step
def _count_for_ever(graph: Graph, item: int, weight: float, sign: int) -> None:
    _count(graph.trend_counts, item, ALL_TIME, weight, sign)
    graph.ledger[NEW_LIKES if weight < 0 else ESTABLISHED_LIKES] += sign * int(abs(weight))


@step
def count_action(graph: Graph, item: int, time: int, weight: float, sign: int) -> None:
    _count_for_ever(graph, item, weight, sign)
    for window in range(ALL_TIME):
        if time > graph.trend_edges[window]:
            _count(graph.trend_counts, item, window, weight, sign)


@step
def move_windows(graph: Graph) -> None:
    """Brings each window back to its size, after actions were added or removed."""
    items, weights, stamps = entries(graph, RECENT, whole(0))
    for window in range(ALL_TIME):
        outside = len(items) - 1 - WINDOWS[window]
        edge = stamps[outside] >> KIND_BITS if outside >= 0 else NEVER
        former = graph.trend_edges[window]
        if edge != former:
            sign = 1 if edge < former else -1
            for at in range(after(stamps, min(edge, former)), after(stamps, max(edge, former))):
                _count(graph.trend_counts, items[at], window, weights[at], sign)
            graph.trend_edges[window] = edge


@small_step
def after(stamps: Longs, time: int) -> int:
    """The first position with a later time, in a row that is in order of time."""
    at, beyond = 0, len(stamps)
    while at < beyond:
        middle = (at + beyond) >> 1
        if stamps[middle] >> KIND_BITS <= time:
            at = middle + 1
        else:
            beyond = middle
    return at


@step
def count_all(graph: Graph, actions: Longs, users: Ints, items: Ints, normalised: Floats) -> None:
    """Fills in a new graph from its actions in order of time. `actions` counts each user's."""
    weights = entries(graph, RECENT, whole(0))[1]
    skipped = len(items) - len(weights)
    for at in range(len(items)):
        weight = trend_weight(normalised[at], actions[users[at]])
        _count_for_ever(graph, items[at], weight, 1)
        if at >= skipped:
            weights[at - skipped] = weight
    for window in range(ALL_TIME):
        graph.trend_edges[window] = -NEVER
    move_windows(graph)
