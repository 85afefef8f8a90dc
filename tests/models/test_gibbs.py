"""The conditionals of the Bayesian models, against dense references."""

import numpy as np
import pytest

from app.configs import parse_config
from tests.models.planted import fit, low_rank, observe
from trainer.rating.classic.cbpmf import ConstrainedChain
from trainer.rating.classic.ratings import Ratings, Units
from trainer.rating.classic.wishart import Gaussian, draw_gaussian
from trainer.run import Run


def test_hyperprior_draws_have_the_gaussian_wishart_moments():
    random, scale, strength = np.random.default_rng(0), 0.5, 2.0
    vectors = (random.standard_normal((6, 3)) @ random.random((3, 3)) + 1).astype(np.float32)
    count, average = len(vectors), vectors.mean(axis=0)
    inverse_scale = (
        np.eye(3) / scale
        + count * np.cov(vectors.T, bias=True)
        + strength * count / (strength + count) * np.outer(average, average)
    )
    draws = (draw_gaussian(vectors, scale, strength, random) for _ in range(6000))
    means, precisions = map(np.array, zip(*draws, strict=True))
    root = np.linalg.cholesky(inverse_scale)
    standard = root.T @ precisions @ root
    np.testing.assert_allclose(standard.mean(axis=0), (3 + count) * np.eye(3), atol=0.2)
    np.testing.assert_allclose(standard.var(axis=0), (3 + count) * (1 + np.eye(3)), rtol=0.1)
    np.testing.assert_allclose(means.mean(axis=0), count * average / (strength + count), atol=0.02)
    np.testing.assert_allclose(
        np.cov(means.T), inverse_scale / (count - 1) / (strength + count), atol=0.02
    )


def test_sweeps_over_the_constraint_sample_its_joint_conditional():
    random, rank = np.random.default_rng(0), 2
    data = observe(low_rank(8, 4, 2), 0.5, 0.1)
    ratings = Ratings(data, Run(), Units(0, 1))
    chain = ConstrainedChain(parse_config("cbpmf", {}), ratings, rank, None)
    chain.users = random.standard_normal((8, rank), np.float32)
    chain.user_prior = Gaussian(np.array([0.3, -0.2]), np.array([[3.0, 1.0], [1.0, 2.0]]))
    chain.weight_prior = Gaussian(np.array([1.0, 0.5]), np.array([[1.0, -0.6], [-0.6, 2.0]]))

    shares = ratings.rated(power=1).toarray()
    (user_mean, user_precision), (mean, precision) = chain.user_prior, chain.weight_prior
    joint = np.kron(shares.T @ shares, user_precision) + np.kron(np.eye(4), precision)
    information = shares.T @ (chain.users - user_mean) @ user_precision + precision @ mean
    draws = []
    for _ in range(6000):
        chain.move_weights(random)
        draws.append(chain.weights.ravel())
    standard = (draws - np.linalg.solve(joint, information.ravel())) @ np.linalg.cholesky(joint)
    np.testing.assert_allclose(standard.mean(axis=0), 0, atol=0.08)
    np.testing.assert_allclose(np.cov(standard.T), np.eye(4 * rank), atol=0.08)
    np.testing.assert_allclose(chain.offsets, shares @ chain.weights, atol=1e-3)


@pytest.mark.parametrize("model", ["bpmf", "cbpmf"])
@pytest.mark.parametrize("noise", [0.2, 0.8])
def test_the_planted_noise_is_learned(model, noise):
    data = observe(low_rank(150, 100, 3), 0.4, noise)
    chosen = fit(model, data, rank=3, samples=30, noise_discount=1).chosen
    assert chosen["noise_deviation"] == pytest.approx(noise, rel=0.05)


def test_a_fixed_alpha_is_on_ratings_mapped_to_the_unit_interval():
    data = observe(low_rank(30, 30, 2), 0.4, 0.5)
    chosen = fit("cbpmf", data, noise_precision=400, samples=5).chosen
    assert chosen["noise_deviation"] == pytest.approx(np.ptp(data.ratings.values) / 20, rel=1e-4)
