"""How good lists are, over the whole catalogue. Results are plain JSON values."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Doubles, Ints, Longs
from app.data.graph import ACTIONS, Graph
from app.data.likes import LIKE
from app.data.rows import read_row
from app.data.trends import ALL_TIME, NEW_ACCOUNTS, WINDOWS
from app.rating.factors import FactorModel
from app.recommend import Query, Ranker, Recommender
from trainer.evaluation.metrics import COLD_BELOW, history_groups, mean_of
from trainer.evaluation.replay import PROBE_KINDS, ListSplit, play

LIST_LENGTH = 10
TRENDING_WINDOW = WINDOWS.index(2048)
_GAINS = 1 / np.log2(np.arange(LIST_LENGTH) + 2)

type Lister = Callable[[Graph, int], Ints]


class Scores(NamedTuple):
    """Per probe at which the user likes something."""

    ndcg: Doubles
    recall: Doubles
    kinds: Longs
    history_lengths: Longs
    items_shown: int


def score_lists(split: ListSplit, lister: Lister) -> Scores:
    probes, wanted = split.probes, split.wanted
    likes_before = np.append(0, np.cumsum(wanted.values >= LIKE))
    chosen = np.flatnonzero(likes_before[probes.stops] > likes_before[probes.starts])
    ndcg, recall = np.empty((2, len(chosen)))
    lengths, shown = np.empty(len(chosen), np.int64), set[int]()
    for at, (probe, live) in enumerate(play(split, chosen)):
        user, own = (
            int(probes.users[probe]),
            wanted.where(slice(probes.starts[probe], probes.stops[probe])),
        )
        liked, items = (
            set(own.items[own.values >= LIKE].tolist()),
            lister(live.graph, user).tolist(),
        )
        hits = [rank for rank, item in enumerate(items[:LIST_LENGTH]) if item in liked]
        ndcg[at], recall[at] = (
            _GAINS[hits].sum() / _GAINS[: len(liked)].sum(),
            len(hits) / len(liked),
        )
        lengths[at] = len(read_row(live.graph, ACTIONS, user)[0])
        shown.update(items)
    return Scores(ndcg, recall, probes.kinds[chosen], lengths, len(shown))


def served(
    ranker: Ranker, model: FactorModel | None, public_ratings: bool, order: str = "best"
) -> Lister:
    recommender, query = Recommender(ranker, public_ratings), Query(LIST_LENGTH, order)
    return lambda graph, user: recommender.recommend(model, graph, user, query).items


def most_liked(window: int = ALL_TIME) -> Lister:
    """The baseline: the unmet items with the most likes, ever or among the latest actions."""

    def lister(graph: Graph, user: int) -> Ints:
        counts = graph.trend_counts[: len(graph.listable)]
        likes = (counts[:, window] + counts[:, NEW_ACCOUNTS + window] + 1) * graph.listable
        likes[read_row(graph, ACTIONS, user)[0]] = 0
        best = np.flatnonzero(likes >= max(np.sort(likes)[-LIST_LENGTH:][0], 1))
        return best[np.argsort(-likes[best], kind="stable")[:LIST_LENGTH]].astype(np.int32)

    return lister


def list_metrics(split: ListSplit, lister: Lister) -> dict[str, Any]:
    """An error is the half-width of a 95% interval. Coverage is the share of items in any list."""
    ndcg, recall, kinds, lengths, items_shown = score_lists(split, lister)
    cold = lengths < COLD_BELOW
    figures = {
        "list_method": "replay" if split.is_replay else "held_out",
        "users": len(ndcg),
        "ndcg": mean_of(ndcg),
        "ndcg_error": _error(ndcg),
        "recall": mean_of(recall),
        "coverage": items_shown / split.train.item_count if len(ndcg) else None,
        "cold_users": int(cold.sum()),
        "ndcg_cold": mean_of(ndcg[cold]),
        "recall_cold": mean_of(recall[cold]),
        "lists_by_history": [
            {
                "ratings": label,
                "users": int(members.sum()),
                "ndcg": mean_of(ndcg[members]),
                "recall": mean_of(recall[members]),
            }
            for label, members in history_groups(lengths)
        ],
    }
    for kind, name in enumerate(PROBE_KINDS if split.is_replay else ()):
        own = ndcg[kinds == kind]
        figures |= {f"{name}_ndcg": mean_of(own), f"{name}_ndcg_error": _error(own)}
    return figures


def judge_ranker(
    ranker: Ranker, model: FactorModel | None, public_ratings: bool, split: ListSplit
) -> dict[str, Any]:
    """Its lists' figures, beside the baselines'."""
    figures = list_metrics(split, served(ranker, model, public_ratings))
    figures["most_liked_ndcg"] = mean_of(score_lists(split, most_liked()).ndcg)
    if split.is_replay:
        trending = list_metrics(split, most_liked(TRENDING_WINDOW))
        figures |= {f"trending_{name}": trending[name] for name in trending if "ndcg" in name}
    return figures


def _error(values: Doubles) -> float | None:
    return float(1.96 * values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
