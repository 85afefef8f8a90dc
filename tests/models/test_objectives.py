"""The penalised models minimise the equations that the docs give."""

from dataclasses import replace

import numpy as np
import pytest

from app.arrays import Scale
from app.configs import parse_config
from app.errors import TrainingError
from app.rating.predict import predict
from app.synthetic import generate
from tests.models.planted import fit, links, low_rank, observe
from trainer.rating.classic.cpmf import Constrained
from trainer.rating.classic.kernels.stochastic import Moving, stochastic_epoch
from trainer.rating.classic.linear import Factorization, Settings
from trainer.rating.classic.trust_pmf import Social
from trainer.run import Run

RANK, TRUST_WEIGHT = 3, 0.7
SMALL = replace(
    observe(3 + low_rank(7, 6, 2), 0.6, 0.3, Scale(1, 5)),
    trust=links([0, 0, 1, 2, 5, 6], [1, 2, 2, 0, 2, 3], [1, 0.5, 1, 0.2, 1, 0.9]),
)
USERS, ITEMS, VALUES = SMALL.ratings._replace(values=SMALL.ratings.values.astype(np.float64))
RATED = np.zeros((7, 6))
RATED[USERS, ITEMS] = 1
COUNTS = RATED.sum(axis=1, keepdims=True)
MAPPED = (VALUES - VALUES.min()) / np.ptp(VALUES)
COMMUNITY = generate(3000, 150, 120, 400)


def g(activation):
    return 1 / (1 + np.exp(-activation))


def logistic_loss(activations):
    intercept = np.log(MAPPED.mean() / (1 - MAPPED.mean()))
    return np.sum((MAPPED - g(intercept + activations[USERS, ITEMS])) ** 2) / MAPPED.var() / 2


def pmf_loss(u, v):
    return svd_loss(u, v, 0, np.zeros((6, 1)))


def svd_loss(u, v, m, w):
    standard = (VALUES - VALUES.mean()) / VALUES.std()
    return np.sum((standard - (u @ v.T + m + w.T)[USERS, ITEMS]) ** 2) / 2


def cpmf_loss(y, v, w):
    return logistic_loss((y + RATED @ w / COUNTS) @ v.T)


def trust_pmf_loss(u, v, z, y):
    trusters, trustees, weights = SMALL.trust
    given, received = np.bincount(trusters)[trusters], np.bincount(trustees)[trustees]
    errors = weights * np.sqrt(received / (given + received)) - g(u @ z.T)[trusters, trustees]
    shifts = np.sum(u * (RATED @ y) / np.sqrt(COUNTS), axis=1, keepdims=True)
    return logistic_loss(u @ v.T + shifts) + TRUST_WEIGHT * np.sum(errors**2) / MAPPED.var() / 2


def linear(*strengths):
    return Factorization(SMALL, Run(), Settings(RANK, strengths, False, True, 0))


OBJECTIVES = {
    pmf_loss: lambda: linear(1, 2),
    svd_loss: lambda: linear(1, 2, 3, 4),
    cpmf_loss: lambda: Constrained(parse_config("cpmf", {"rank": RANK}), SMALL, Run()),
    trust_pmf_loss: lambda: Social(
        parse_config("trust_pmf", {"rank": RANK, "trust_weight": TRUST_WEIGHT}), SMALL, Run()
    ),
}


@pytest.mark.parametrize("loss", OBJECTIVES)
def test_gradients_match_finite_differences(loss):
    objective, random = OBJECTIVES[loss](), np.random.default_rng(0)
    point = [0.4 * random.standard_normal(values.shape) for values in objective.start()]
    found = objective.evaluate([values.astype(np.float32) for values in point])
    assert found.loss == pytest.approx(loss(*point), rel=1e-5)
    for values, slope in zip(point, found.slopes, strict=True):
        for index in np.ndindex(values.shape):
            values[index] += 1e-5
            above = loss(*point)
            values[index] -= 2e-5
            below = loss(*point)
            values[index] += 1e-5
            assert slope.gradient[index] == pytest.approx((above - below) / 2e-5, abs=2e-4)


def test_a_stochastic_step_uses_the_old_values_of_both_sides():
    def side(factor, bias, penalty):
        factors, biases = np.full((1, 8), factor, np.float32), np.full(1, bias, np.float32)
        penalties = np.full(1, penalty, np.float32)
        return Moving(factors, np.ones_like(factors), penalties, biases, 0 * biases, penalties)

    users, items = side(0.5, 0.25, 2), side(-1, 1, 3)
    stochastic_epoch(*links([0], [0], 2), users, items, True, np.float32(0.1), np.float32(0.5))
    error = 2 - (0.25 + 1 - 4)
    np.testing.assert_allclose(users.factors, 0.5 + 0.5 + 0.1 * (error * -1 - 2 * 0.5), rtol=1e-5)
    np.testing.assert_allclose(items.factors, -1 + 0.5 + 0.1 * (error * 0.5 + 3), rtol=1e-5)
    np.testing.assert_allclose(items.biases, 1 + 0.1 * (error - 3), rtol=1e-5)


@pytest.mark.parametrize("scale_by_count", [False, True])
@pytest.mark.parametrize("model", ["pmf", "svd"])
def test_als_never_raises_its_objective(model, scale_by_count):
    curve = fit(model, COMMUNITY, scale_by_count=scale_by_count, epochs=25, tolerance=0).curve
    objective = np.array([point["objective"] for point in curve])
    assert np.all(np.diff(objective) < 1e-5 * objective[1:])
    assert objective[-1] < 0.99 * objective[0]


@pytest.mark.parametrize(("scale_by_count", "penalty"), [(False, 3), (True, 0.1)])
def test_solvers_share_one_objective(scale_by_count, penalty):
    data = observe(low_rank(25, 25, 2), 0.7, 0.2)  # too few ratings for SGD to stop early
    common = {
        "rank": 2,
        "user_penalty": penalty,
        "item_penalty": 2 * penalty,
        "epochs": 300,
        "tolerance": 0,
    }
    als, *others = (
        fit("svd", data, scale_by_count=scale_by_count, **common, **solver).curve[-1]["objective"]
        for solver in (
            {"solver": "als"},
            {"solver": "gd"},
            {"solver": "gd", "learning_rate": 0.01},
            {"solver": "sgd"},
            {"solver": "sgd", "momentum": 0.8},
        )
    )
    assert others == pytest.approx([als] * len(others), rel=0.005)


def test_sgd_stops_when_validation_no_longer_gains():
    noise = observe(np.zeros((60, 60)), 0.5, 1.0)
    weak = {"user_penalty": 0.01, "item_penalty": 0.01}
    curve = fit("pmf", noise, solver="sgd", epochs=300, **weak).curve
    assert len(curve) < 20
    assert curve[-1]["log_posterior"] == -curve[-1]["objective"]


@pytest.mark.parametrize(
    ("model", "solver"),
    [("svd", {"solver": "gd"}), ("pmf", {"solver": "sgd"}), ("cpmf", {}), ("trust_pmf", {})],
)
@pytest.mark.parametrize("epochs", [1, 50])
def test_divergence_fails_with_advice(model, solver, epochs):
    with pytest.raises(TrainingError, match=r"diverged.*learning_rate"):
        fit(model, COMMUNITY, learning_rate=50, epochs=epochs, **solver)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("svd", {}),
        ("svd", {"scale_by_count": True}),
        ("pmf", {"center": False}),
        ("cpmf", {}),
        ("trust_pmf", {}),
    ],
)
def test_a_live_solve_finds_the_trained_user_again(model, params):
    """The priors in the served model must be the penalties that it was fitted under."""
    trained = fit(model, COMMUNITY, epochs=400, tolerance=1e-7, **params).model
    forgotten = trained._replace(user_digests=trained.user_digests[:0])
    stored, solved = (
        predict(one, COMMUNITY.graph, *COMMUNITY.ratings[:2]).ratings
        for one in (trained, forgotten)
    )
    assert np.sqrt(np.mean((stored - solved) ** 2)) < 0.01
