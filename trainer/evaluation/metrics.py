"""How good predictions and lists are on held-out ratings. Results are plain JSON values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from app.arrays import Doubles, Flags, Ints, Longs, Scale
from app.data.dataset import Coo, Dataset
from app.rating.factors import FactorModel
from app.rating.predict import predict

HISTORY_STARTS = (0, 5, 20, 50, 200)  # users are grouped by their number of training ratings
COLD_BELOW = HISTORY_STARTS[1]
LIKED_FROM = 0.75  # a liked item is rated in the top quarter of the scale
LIST_LENGTH = 10
RANKED_USERS = 5000


def rmse(train: Dataset, test: Coo, model: FactorModel) -> float:
    errors = predict(model, train.graph, test.sources, test.targets).ratings - test.values
    return math.sqrt(np.mean(errors**2))


def rating_metrics(train: Dataset, test: Coo, model: FactorModel) -> dict[str, Any]:
    """Every test rating counts, also where training never saw its user or its item."""
    predicted = predict(model, train.graph, test.sources, test.targets)
    errors = predicted.ratings - test.values
    # Ratings are stored in float32, so compare the ends at that precision.
    lows, highs = predicted.lows.astype(np.float32), predicted.highs.astype(np.float32)
    return {
        "count": len(errors),
        "rmse": _root_mean_square(errors),
        "mae": _mean(np.abs(errors)),
        "interval_coverage": _mean((lows <= test.values) & (test.values <= highs)),
        "mean_rmse": _root_mean_square(test.values.astype(np.float64) - model.mean),
        "by_history": [
            {
                "ratings": label,
                "count": int(members.sum()),
                "rmse": _root_mean_square(errors[members]),
                "mae": _mean(np.abs(errors[members])),
            }
            for label, members in _history_groups(history_lengths(train, test.sources))
        ],
    }


def list_metrics(
    train: Dataset,
    test: Coo,
    recommend: Callable[[int], Ints],
    *,
    length: int = LIST_LENGTH,
    user_limit: int = RANKED_USERS,
) -> dict[str, Any]:
    """Score lists over the whole catalogue, for a fixed sample of users who like a test item.

    Coverage is the share of the catalogue that appears in those users' lists.
    """
    liked = test.where((test.sources >= 0) & _is_liked(test, train.scale))
    users = np.random.default_rng(0).permutation(np.unique(liked.sources))[:user_limit]
    wanted = liked.where(np.argsort(liked.sources))
    starts = np.searchsorted(wanted.sources, np.arange(train.user_count + 1))
    gains = 1 / np.log2(np.arange(length) + 2)
    ndcg, recall = np.empty((2, len(users)))
    shown: set[int] = set()
    for place, user in enumerate(users.tolist()):
        items = recommend(user)[:length].tolist()
        favourites = wanted.targets[starts[user] : starts[user + 1]].tolist()
        hits = [rank for rank, item in enumerate(items) if item in favourites]
        ndcg[place] = gains[hits].sum() / gains[: len(favourites)].sum()
        recall[place] = len(hits) / len(favourites)
        shown.update(items)
    history = history_lengths(train, users)
    cold = history < COLD_BELOW
    return {
        "users": len(users),
        "ndcg": _mean(ndcg),
        "recall": _mean(recall),
        "coverage": len(shown) / train.item_count if len(users) else None,
        "cold_users": int(cold.sum()),
        "ndcg_cold": _mean(ndcg[cold]),
        "recall_cold": _mean(recall[cold]),
        "lists_by_history": [
            {
                "ratings": label,
                "users": int(members.sum()),
                "ndcg": _mean(ndcg[members]),
                "recall": _mean(recall[members]),
            }
            for label, members in _history_groups(history)
        ],
    }


def most_liked(train: Dataset, length: int = LIST_LENGTH) -> Callable[[int], Ints]:
    """The baseline list: the items with the most likes that the user has not rated."""
    liked = train.ratings.targets[_is_liked(train.ratings, train.scale)]
    order = np.argsort(-np.bincount(liked, minlength=train.item_count), kind="stable")
    if train.listable is not None:
        order = order[train.listable[order]]
    starts, columns, _ = train.by_user

    def recommend(user: int) -> Ints:
        rated = set(columns[starts[user] : starts[user + 1]].tolist())
        best = order[: length + len(rated)].tolist()
        return np.array([item for item in best if item not in rated][:length], np.int32)

    return recommend


def history_lengths(train: Dataset, users: Ints) -> Longs:
    return np.append(np.diff(train.by_user.starts), 0)[users]  # an unknown user is row −1


def _history_groups(history: Longs) -> list[tuple[str, Flags]]:
    groups = np.digitize(history, HISTORY_STARTS) - 1
    ends = [*(f"-{start - 1}" for start in HISTORY_STARTS[1:]), "+"]
    return [(f"{HISTORY_STARTS[at]}{end}", groups == at) for at, end in enumerate(ends)]


def _is_liked(ratings: Coo, scale: Scale) -> Flags:
    return ratings.values >= np.float32(scale.low + LIKED_FROM * (scale.high - scale.low))


def _mean(values: Doubles | Flags) -> float | None:
    return float(values.mean()) if len(values) else None


def _root_mean_square(errors: Doubles) -> float | None:
    return math.sqrt(np.mean(errors**2)) if len(errors) else None
