"""Each model finds the structure that it is built for, at its defaults."""

from dataclasses import replace

import numpy as np
import pytest

from app.arrays import Scale
from app.data.dataset import Dataset
from app.rating.predict import predict
from tests.models.planted import fit, links, low_rank, observe


def predicted_matrix(model, data):
    users, items = np.mgrid[: data.user_count, : data.item_count].astype(np.int32)
    return predict(model, data.graph, users.ravel(), items.ravel()).ratings.reshape(users.shape)


def error(model, data, truth, users=slice(None), **params):
    predicted = predicted_matrix(fit(model, data, **params).model, data)
    return np.sqrt(np.mean((predicted - truth)[users] ** 2))


@pytest.mark.parametrize(
    ("model", "params"),
    [
        *((model, {}) for model in ("svd", "pmf", "cpmf", "bpmf", "cbpmf", "trust_pmf")),
        ("svd", {"solver": "gd"}),
        ("svd", {"solver": "sgd"}),
        ("pmf", {"solver": "sgd", "momentum": 0.9}),
        *((model, {"center": False}) for model in ("pmf", "cpmf", "bpmf", "cbpmf", "trust_pmf")),
    ],
)
def test_planted_factors_are_recovered_below_the_noise(model, params):
    truth = 2 + low_rank(150, 120, 3)
    assert error(model, observe(truth, 0.4, 0.3, Scale(-9, 9)), truth, **params) < 0.25


def two_camps(random, user_count=300, item_count=60):
    """Each camp likes one half of the items."""
    camps, halves = (random.choice([-1, 1], count) for count in (user_count, item_count))
    return camps, halves, 3 + 1.2 * np.outer(camps, halves)


def test_planted_trust_helps_and_a_shuffled_graph_does_not():
    random = np.random.default_rng(0)
    camps, _, truth = two_camps(random)
    density = np.where(np.arange(300) < 150, 0.5, 0.025)[:, None]
    data = observe(truth, density, 1.0, Scale(0, 6))
    sparse = np.flatnonzero(np.isin(np.diff(data.by_user.starts), (1, 2)))
    friends = (
        (camps[:, None] == camps) & (random.random((300, 300)) < 0.1) & ~np.eye(300, dtype=bool)
    )
    trusters, trustees = np.nonzero(friends)
    shuffle = random.permutation(300)
    without, planted, shuffled = (
        error("trust_pmf", replace(data, trust=links(*edges, 1)), truth, sparse)
        for edges in (([], []), (trusters, trustees), (shuffle[trusters], shuffle[trustees]))
    )
    assert planted < 0.9 * without
    assert shuffled > 0.98 * without


@pytest.mark.parametrize(("constrained", "plain"), [("cpmf", "pmf"), ("cbpmf", "bpmf")])
def test_the_constraint_learns_taste_from_what_was_rated(constrained, plain):
    random = np.random.default_rng(0)
    camps, _, truth = two_camps(random)
    haunts = random.choice([-1, 1], 60)  # where each camp goes, whether or not it likes it there
    density = np.where(np.arange(300) < 200, 0.5, 0.04)[:, None] * (
        1 + 0.9 * np.outer(camps, haunts)
    )
    data = observe(truth, density, 1.0, Scale(0, 6))
    sparse = np.flatnonzero(np.isin(np.diff(data.by_user.starts), (1, 2, 3)))
    assert error(constrained, data, truth, sparse) < 0.9 * error(plain, data, truth, sparse)


def test_baselines_are_the_means():
    data = Dataset(Scale(0, 5), 3, 2, links([0, 0, 1], [0, 1, 1], [0, 4, 5]))
    np.testing.assert_allclose(predicted_matrix(fit("global_mean", data).model, data), 3)
    means = (3 + np.array([[2], [5], [3]]) + np.array([0, 4.5])) / 3
    np.testing.assert_allclose(
        predicted_matrix(fit("mean_of_means", data).model, data), means, rtol=1e-6
    )


def test_uniform_spreads_evenly_over_the_scale():
    data = observe(np.full((300, 300), 2.0), 0.01, 0, Scale(1, 5))
    first, second = (
        predicted_matrix(fit("uniform", data, seed=seed).model, data) for seed in (0, 1)
    )
    np.testing.assert_allclose(np.histogram(first, 8, (1, 5))[0] / first.size, 1 / 8, atol=0.02)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.05
