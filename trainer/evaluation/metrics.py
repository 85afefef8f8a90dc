"""How good predictions are on held-out ratings. Results are plain JSON values."""

import math
from typing import Any

import numpy as np

from app.arrays import Doubles, Flags, Ints, Longs
from app.data.dataset import Coo, Dataset
from app.rating.factors import FactorModel
from app.rating.predict import predict

HISTORY_STARTS = (0, 5, 20, 50, 200)  # users are grouped by their number of training ratings
COLD_BELOW = HISTORY_STARTS[1]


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
        "mae": mean_of(np.abs(errors)),
        "interval_coverage": mean_of((lows <= test.values) & (test.values <= highs)),
        "mean_rmse": _root_mean_square(test.values.astype(np.float64) - model.mean),
        "by_history": [
            {
                "ratings": label,
                "count": int(members.sum()),
                "rmse": _root_mean_square(errors[members]),
                "mae": mean_of(np.abs(errors[members])),
            }
            for label, members in history_groups(history_lengths(train, test.sources))
        ],
    }


def history_lengths(train: Dataset, users: Ints) -> Longs:
    return np.append(np.diff(train.by_user.starts), 0)[users]  # an unknown user is row −1


def history_groups(history: Longs) -> list[tuple[str, Flags]]:
    groups = np.digitize(history, HISTORY_STARTS) - 1
    ends = [*(f"-{start - 1}" for start in HISTORY_STARTS[1:]), "+"]
    return [(f"{HISTORY_STARTS[at]}{end}", groups == at) for at, end in enumerate(ends)]


def mean_of(values: Doubles | Flags) -> float | None:
    return float(values.mean()) if len(values) else None


def _root_mean_square(errors: Doubles) -> float | None:
    return math.sqrt(np.mean(errors**2)) if len(errors) else None
