import json
from dataclasses import replace

import numpy as np
import pytest

from app.arrays import Scale
from app.data.dataset import Dataset, empty_coo
from app.errors import InvalidInputError
from app.synthetic import generate
from tests.models.planted import fit, links
from trainer.evaluation.metrics import rating_metrics
from trainer.evaluation.splits import hold_out, k_fold, random_split, time_cut

# User 0 has five ratings, and user 1 has one. The mean is 3.
TRAIN = Dataset(
    Scale(1, 5), 3, 10, links([0, 0, 0, 0, 0, 1], [0, 1, 2, 3, 4, 4], [1, 2, 2, 4, 4, 5])
)


def pairs(ratings):
    return set(zip(ratings.sources.tolist(), ratings.targets.tolist(), strict=True))


def test_rating_metrics_count_unknown_users_and_items():
    test = links([0, 1, -1], [5, -1, 0], [5, 2, 2])
    metrics = rating_metrics(TRAIN, test, fit("global_mean", TRAIN).model)
    assert (metrics["rmse"], metrics["mean_rmse"], metrics["mae"]) == pytest.approx(
        (2**0.5, 2**0.5, 4 / 3)
    )
    groups = [(group["ratings"], group["count"], group["rmse"]) for group in metrics["by_history"]]
    assert groups[:3] == [("0-4", 2, 1), ("5-19", 1, 2), ("20-49", 0, None)]


def test_an_empty_test_set_gives_nulls():
    metrics = rating_metrics(TRAIN, empty_coo(), fit("global_mean", TRAIN).model)
    assert metrics["rmse"] is metrics["interval_coverage"] is None
    json.dumps(metrics, allow_nan=False)


def test_splits_part_the_ratings():
    data = replace(generate(500, 40, 40, 0), times=np.arange(500)[::-1] // 7)
    folds = list(k_fold(data, 3, seed=0))
    by_time = hold_out(data, data.times > time_cut(data.times, 0.2))
    for train, test in [*folds, by_time, random_split(data, 0.2, seed=0)]:
        assert pairs(train.ratings) == pairs(data.ratings) - pairs(test)
        assert len(test.values) >= 90
    assert sum(len(test.values) for _, test in folds) == 500
    assert set().union(*(pairs(test) for _, test in folds)) == pairs(data.ratings)
    assert pairs(by_time.test) == pairs(data.ratings.where(data.times > by_time.train.times.max()))


def test_a_split_by_time_needs_times():
    with pytest.raises(InvalidInputError, match="timestamps"):
        time_cut(np.zeros(6, np.int64), 0.2)
