"""The part of a site's data that its rating model learns from. See `app/rating/standing.py`."""

from dataclasses import replace

import numpy as np

from app.arrays import Ints, Longs
from app.data.dataset import Dataset, pair_keys
from app.data.graph import ACTIONS, Graph
from app.data.rows import snapshot_starts
from app.data.trends import ESTABLISHED_FROM, LENIENCE
from app.jit.borrowing import borrowed, whole
from app.jit.compiled import kernel
from app.rating.standing import keep_raters


def credible_part(data: Dataset) -> tuple[Dataset, float]:
    """Also gives the allowance: the new accounts' ratings that count for each established one."""
    users, items, _ = data.ratings
    is_new = (np.diff(snapshot_starts(data.graph, ACTIONS)) < ESTABLISHED_FROM)[users]
    allowance = float(LENIENCE * is_new.sum() / (len(users) - is_new.sum() + 1))
    doubted = np.flatnonzero(is_new)
    doubted = doubted[np.lexsort((users[doubted], items[doubted]))]
    counts = np.zeros(data.item_count, np.int64)
    _count_kept(data.graph, allowance, np.unique(items[doubted]), counts)
    excess = np.bincount(items, minlength=data.item_count) - counts
    from_end = items[doubted].searchsorted(items[doubted], "right") - np.arange(len(doubted))
    dropped = doubted[from_end <= excess[items[doubted]]]
    if len(dropped):
        data = data.with_ratings(np.delete(np.arange(len(users)), dropped))

    blockers, blocked, _ = data.blocks
    barred = np.append(pair_keys(blockers, blocked), pair_keys(blocked, blockers))
    is_void = np.isin(pair_keys(*data.trust[:2]), barred)
    return replace(data, trust=data.trust.where(~is_void)) if is_void.any() else data, allowance


@kernel
def _count_kept(graph: Graph, allowance: float, items: Ints, counts: Longs) -> None:
    graph = borrowed(graph)
    for item in items:
        nowhere = graph.columns[:0], graph.values[:0]
        counts[item] = keep_raters(graph, allowance, whole(item), *nowhere)[1]
