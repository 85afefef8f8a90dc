"""What the default model learns, on data with a known structure."""

from dataclasses import replace

import numpy as np
import pytest

from app.arrays import Scale
from app.data.dataset import Dataset, empty_coo
from app.rating.predict import predict
from app.synthetic import generate
from tests.models.planted import fit, links, low_rank, observe
from trainer.evaluation.metrics import rating_metrics, rmse
from trainer.evaluation.splits import Holdout, hold_out, random_split
from trainer.rating.calibration import calibrate
from trainer.rating.hybrid.averaging import Average, Summary

STARS = Scale(1, 5)


def two_camps(user_count=200, item_count=80):
    """Even users like even items, and odd users odd ones."""
    sides = [1 - 2 * (np.arange(count) % 2) for count in (user_count, item_count)]
    return observe(3 + 1.2 * np.outer(*sides), 0.25, 0.5, STARS)


def test_recovers_planted_factors_down_to_the_noise():
    split = random_split(observe(low_rank(300, 200, 3), 0.3, noise=0.3), 0.2, seed=0)
    assert rmse(*split, fit("hybrid", split.train, sweeps=100).model) < 0.35


def test_finds_no_structure_in_noise():
    split = random_split(observe(np.zeros((300, 200)), 0.1, noise=1), 0.2, seed=0)
    metrics = rating_metrics(*split, fit("hybrid", split.train, sweeps=100).model)
    assert metrics["rmse"] < 1.01 * metrics["mean_rmse"]


@pytest.mark.parametrize("size", [(3000, 600, 500), (12_000, 200, 150)], ids=["sparse", "dense"])
def test_beats_plain_factorisation(size):
    split = random_split(generate(*size, edge_count=1000), 0.2, seed=0)
    ours, plain = (rmse(*split, fit(name, split.train).model) for name in ("hybrid", "svd"))
    assert ours < plain


def test_binary_ratings_give_calibrated_chances():
    data = observe(low_rank(300, 200, 2), 0.3, noise=0.7)
    likes = data.ratings._replace(values=(data.ratings.values > 0.5).astype(np.float32))
    train, test = random_split(replace(data, scale=Scale(0, 1), ratings=likes), 0.3, seed=0)
    model = fit("hybrid", train, sweeps=100).model
    chances = predict(model, train.graph, test.sources, test.targets).ratings
    for members in (chances < 0.2, (chances > 0.2) & (chances < 0.6), chances > 0.6):
        assert test.values[members].mean() == pytest.approx(chances[members].mean(), abs=0.04)


def test_learns_how_much_of_the_scale_each_user_uses():
    stretch = np.where(np.arange(200) % 2, 2.0, 0.5)[:, None]
    scores = low_rank(200, 150, 2) + 0.5 * np.random.default_rng(2).standard_normal((200, 150))
    data = observe(stretch * scores, 0.5, noise=0)
    model = fit("hybrid", data, sweeps=100).model
    users, items = (index.ravel() for index in np.mgrid[:200, :150].astype(np.int32))
    spreads = predict(model, data.graph, users, items).spreads.reshape(200, 150)
    assert spreads[1::2].mean() > 2.5 * spreads[::2].mean()


def test_trust_weights_tell_a_newcomer_s_taste():
    """All trust both camps alike in number. Only the weights favour one's own."""
    data = two_camps()
    trusters = np.arange(200).repeat(8)
    steps = np.tile(np.arange(1, 9), 200)
    weighted = links(trusters, (trusters + 7 * steps) % 200, np.where(steps % 2, 0.05, 1))
    errors = []
    for trust in (weighted, links(*weighted[:2], 1)):
        split = hold_out(replace(data, trust=trust), data.ratings.sources % 5 == 0)
        errors.append(rmse(*split, fit("hybrid", split.train, sweeps=100).model))
    assert errors[0] < 0.7 * errors[1]


def test_categories_carry_an_unrated_item_to_its_audience():
    data = two_camps()
    labelled = replace(data, categories=links(range(80), np.arange(80) % 2, 1), category_count=2)
    errors = []
    for version in (labelled, data):
        split = hold_out(version, data.ratings.targets < 20)
        errors.append(rmse(*split, fit("hybrid", split.train, sweeps=100).model))
    assert errors[0] < 0.6 * errors[1]


def test_a_new_item_is_taken_for_a_usual_one_and_not_for_an_obscure_one():
    appeal = np.linspace(-1, 1, 150)
    data = observe(np.tile(3 + appeal, (300, 1)), 0.1 * np.exp(2 * appeal), 0.5, STARS)
    model = fit("hybrid", data, sweeps=100).model
    users, unknown = np.arange(300, dtype=np.int32), np.full(300, -1, np.int32)
    assert predict(model, data.graph, users, unknown).ratings.mean() == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("rank", [1, 6, 7, 40])
def test_any_rank_and_the_shortest_chain_work(rank):
    data = two_camps()
    model = fit("hybrid", data, rank=rank, sweeps=2).model
    assert len(model.users.prior_mean) == rank + 1
    assert rmse(data, data.ratings, fit("hybrid", data, rank=rank, sweeps=30).model) < 0.6


def test_averaging_is_blind_to_turned_and_shifted_factors():
    random = np.random.default_rng(0)
    users, items = (random.standard_normal((count, 4), np.float32) for count in (30, 20))

    def scores(users, items):
        return users[:, :3] @ items[:, :3].T + users[:, 3:] + items[:, 3]

    def summary(vectors):
        return Summary(vectors, vectors.copy(), np.eye(4), np.ones((len(vectors), 2)), np.ones(4))

    average = Average(random.dirichlet([1] * 30), random.dirichlet([1] * 20))
    for _ in range(4):
        turn, shift = random.standard_normal((3, 3)), random.standard_normal(3)
        turned_users, turned_items = users.copy(), items.copy()
        turned_users[:, :3] = (users[:, :3] + shift) @ turn
        turned_items[:, :3] = items[:, :3] @ np.linalg.inv(turn).T
        turned_items[:, 3] -= items[:, :3] @ shift
        average.add(summary(turned_users), summary(turned_items))
    np.testing.assert_allclose(
        scores(average.users.vectors, average.items.vectors), scores(users, items), atol=1e-3
    )


@pytest.mark.parametrize("name", ["hybrid", "svd", "cpmf"])
def test_calibrated_intervals_cover_nine_in_ten(name):
    known, unseen = random_split(generate(20_000, 500, 400, 500), 0.25, seed=0)
    split = random_split(known, 0.15, seed=1)
    params = {"sweeps": 40} if name == "hybrid" else {}
    trial, final = (fit(name, data, **params).model for data in (split.train, known))
    metrics = rating_metrics(known, unseen, calibrate(trial, split, final))
    assert 0.875 < metrics["interval_coverage"] < 0.925


def test_intervals_are_wider_where_less_is_known():
    data = two_camps()
    model = fit("hybrid", data, sweeps=60).model
    known, unknown = np.arange(80, dtype=np.int32), np.full(80, -1, np.int32)
    widths = [
        np.mean(found.highs - found.lows)
        for pair in ((known, known), (unknown, known), (known, unknown))
        for found in [predict(model, data.graph, *pair)]
    ]
    assert 1.3 * widths[0] < min(widths[1:])


def test_calibration_needs_enough_ratings_that_differ():
    constant = Dataset(STARS, 100, 1, links(range(100), [0] * 100, 4))
    model = fit("svd", constant).model
    for test in (empty_coo(), constant.ratings):
        calibrated = calibrate(model, Holdout(constant, test), model)
        assert calibrated.interval_reach == model.interval_reach
