"""How good lists are, over the whole catalogue. Results are plain JSON values.

Lists are arrays by probe and rank, padded with `NO_ITEM`. Every probe must hold a like.
"""

from typing import Any

import numpy as np

from app.arrays import Doubles, Ints
from app.data.likes import LIKE
from app.rating.factors import FactorModel
from app.recommend import Query, Ranker, Recommender
from trainer.evaluation.baselines import NO_ITEM, counted_lists
from trainer.evaluation.metrics import COLD_BELOW, history_groups, mean_of
from trainer.evaluation.replay import PROBE_KINDS, ListSplit, play

LIST_LENGTH = 10

type Figures = dict[str, Any]


def served_lists(
    ranker: Ranker,
    model: FactorModel | None,
    public_ratings: bool,
    split: ListSplit,
    order: str = "best",
) -> Ints:
    recommender, query = Recommender(ranker, public_ratings), Query(LIST_LENGTH, order)
    users = split.probes.users.tolist()
    lists = np.full((len(users), LIST_LENGTH), NO_ITEM, np.int32)
    for probe, live in play(split, np.arange(len(users))):
        items = recommender.recommend(model, live.graph, users[probe], query).items
        lists[probe, : len(items)] = items
    return lists


def baseline_lists(split: ListSplit, length: int = LIST_LENGTH) -> dict[str, Ints]:
    """Trending gets the half-life that does best on these very probes, for each kind of them."""
    counted, kinds = counted_lists(split, length), split.probes.kinds
    if not split.is_replay:
        return {"most_liked": counted[-1]}
    ndcg = score_lists(split, counted)[0]
    best = np.array([ndcg[:, kinds == kind].sum(axis=1).argmax() for kind in np.unique(kinds)])
    chosen = best[np.unique(kinds, return_inverse=True)[1]].astype(np.intp)
    return {"trending": counted[chosen, np.arange(len(kinds))], "most_liked": counted[-1]}


def score_lists(split: ListSplit, lists: Ints) -> tuple[Doubles, Doubles]:
    """Each list's NDCG and recall. Several sets of lists may be stacked."""
    probes, wanted = split.probes, split.wanted
    hits, like_counts = np.empty(lists.shape, np.bool_), np.empty(len(probes.users), np.int64)
    for probe, own in enumerate(map(slice, probes.starts, probes.stops, strict=True)):
        liked = wanted.items[own][wanted.values[own] >= LIKE]
        hits[..., probe, :] = (lists[..., probe, :, None] == liked).any(axis=-1)
        like_counts[probe] = len(liked)
    gains = 1 / np.log2(np.arange(lists.shape[-1]) + 2)
    ideal = gains.cumsum()[like_counts.clip(max=len(gains)) - 1]
    return hits @ gains / ideal, hits.sum(axis=-1) / like_counts


def list_metrics(split: ListSplit, lists: Ints) -> Figures:
    """Coverage is the share of items in any list."""
    (ndcg, recall), users = score_lists(split, lists), split.probes.users
    lengths = np.array([len(split.met_before(probe)) for probe in range(len(users))], np.int64)
    cold, shown = lengths < COLD_BELOW, len(np.setdiff1d(lists, NO_ITEM))
    figures = {
        "list_method": "replay" if split.is_replay else "held_out",
        "lists": len(ndcg),
        "users": len(np.unique(users)),
        "ndcg": mean_of(ndcg),
        "ndcg_error": error_of(ndcg, users),
        "recall": mean_of(recall),
        "coverage": shown / split.train.item_count if len(ndcg) else None,
        "cold_users": len(np.unique(users[cold])),
        "ndcg_cold": mean_of(ndcg[cold]),
        "recall_cold": mean_of(recall[cold]),
        "lists_by_history": [
            {
                "ratings": label,
                "users": len(np.unique(users[members])),
                "ndcg": mean_of(ndcg[members]),
                "recall": mean_of(recall[members]),
            }
            for label, members in history_groups(lengths)
        ],
    }
    for kind, name in enumerate(PROBE_KINDS if split.is_replay else ()):
        own = split.probes.kinds == kind
        figures[f"{name}_ndcg"] = mean_of(ndcg[own])
        figures[f"{name}_ndcg_error"] = error_of(ndcg[own], users[own])
    return figures


def judge_ranker(
    ranker: Ranker, model: FactorModel | None, public_ratings: bool, split: ListSplit
) -> Figures:
    """Its lists' figures, and each baseline's NDCG under that one's name."""
    split = split.with_likes(len(split.probes.users))
    figures = list_metrics(split, served_lists(ranker, model, public_ratings, split))
    for name, lists in baseline_lists(split).items():
        found = list_metrics(split, lists).items()
        figures |= {
            f"{name}_{key}": value for key, value in found if key.endswith(("ndcg", "ndcg_error"))
        }
    return figures


def error_of(values: Doubles, users: Ints) -> float | None:
    """The half-width of a 95% interval of the mean. One user's lists are not independent."""
    distinct, groups = np.unique(users, return_inverse=True)
    if len(distinct) < 2:
        return None
    deviations = np.bincount(groups, values - values.mean())
    return float(1.96 * deviations.std(ddof=1) * np.sqrt(len(distinct)) / len(values))
