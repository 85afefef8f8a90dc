import json

import numpy as np
import pytest

from app.arrays import Scale
from app.data.dataset import Dataset, empty_coo
from app.data.graph import DAY
from app.data.likes import LIKE
from app.recommend import untrained_ranker
from app.synthetic import generate
from tests.models.planted import links
from trainer.evaluation import baselines
from trainer.evaluation.baselines import HALF_LIVES, NO_ITEM, counted_lists
from trainer.evaluation.lists import baseline_lists, error_of, judge_ranker, list_metrics
from trainer.evaluation.replay import NEXT, VISIT, held_out_split, replay_split

# User 0 has five ratings, and user 1 has one.
TRAIN = Dataset(
    Scale(1, 5), 3, 10, links([0, 0, 0, 0, 0, 1], [0, 1, 2, 3, 4, 4], [1, 2, 2, 4, 4, 5])
)
HELD_OUT = held_out_split(TRAIN, links([0, 0, 0, 1, 2], [5, 6, 7, 8, 9], [5, 4, 3, 5, 1]), 0, 0)
MINUTE = 60 * 10**6


def test_list_metrics_by_hand():
    split = HELD_OUT.with_likes(10)  # user 2 likes nothing, so is not asked
    metrics = list_metrics(split, np.array([[7, 5, 9], [8, 0, NO_ITEM]]))
    second = 1 / np.log2(3)
    assert metrics["ndcg"] == pytest.approx((second / (1 + second) + 1) / 2)
    assert (metrics["recall"], metrics["coverage"], metrics["users"]) == (0.75, 0.5, 2)
    assert (metrics["ndcg_cold"], metrics["cold_users"]) == (1, 1)


def test_most_liked_leaves_out_what_the_user_has_met():
    lists = baseline_lists(HELD_OUT, length=2)["most_liked"]
    assert lists.tolist() == [[NO_ITEM, NO_ITEM], [3, NO_ITEM], [4, 3]]


def test_nothing_to_judge_on_gives_nulls():
    metrics = judge_ranker(
        untrained_ranker(), None, False, held_out_split(TRAIN, empty_coo(), 0, 0)
    )
    assert metrics["ndcg"] is metrics["coverage"] is metrics["most_liked_ndcg_error"] is None
    json.dumps(metrics, allow_nan=False)


def test_more_lists_of_the_same_users_do_not_narrow_the_error():
    values, users = np.random.default_rng(0).random(50), np.arange(50)
    assert error_of(values, users) == pytest.approx(1.96 * values.std(ddof=1) / 50**0.5)
    assert error_of(values.repeat(9), users.repeat(9)) == pytest.approx(error_of(values, users))


def test_a_replay_asks_at_the_start_of_each_visit_and_at_each_later_moment():
    minutes = np.array([0, 100, 101, 101, 140, 102])
    ratings = links([0, 0, 0, 0, 0, 1], [0, 1, 2, 3, 4, 1], 5)
    split = replay_split(Dataset(Scale(1, 5), 2, 5, ratings, times=minutes * MINUTE), cut=0)
    asked = [
        (user, kind, played, sorted(split.wanted.items[start:stop]))
        for user, kind, played, start, stop, _ in zip(*split.probes, strict=True)
    ]
    assert asked == [
        (0, VISIT, 0, [1, 2, 3]),
        (0, NEXT, 1, [2, 3]),
        (1, VISIT, 3, [1]),
        (0, VISIT, 4, [4]),
    ]


def test_trending_equals_a_recount_before_each_probe(monkeypatch):
    monkeypatch.setattr(baselines, "LEADERS", 40)  # so that items leave the leaders, and return
    data = generate(4000, 2000, 3000, 0, until=100 * DAY)
    split = replay_split(data, int(np.median(data.times))).with_likes(60)
    likes = data.actions.where(data.actions.values >= LIKE)
    lists = counted_lists(split, 5)
    for probe, played in enumerate(split.probes.played):
        items = likes.items[likes.times < split.later.times[played]]
        for found, half_life in zip(lists[:, probe], HALF_LIVES, strict=True):
            counts = np.bincount(items, 0.5 ** (np.arange(len(items))[::-1] / half_life), 3000)
            counts[split.met_before(probe)] = 0
            assert counts[found] == pytest.approx(np.sort(counts)[:-6:-1])
