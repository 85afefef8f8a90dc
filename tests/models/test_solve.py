"""The compiled row solver against dense algebra in float64."""

import numpy as np
import pytest

from app.arrays import Csr
from app.jit.compiled import kernel
from app.rating.linalg import solve_system
from app.rating.newton import SMALLEST_PIVOT
from trainer.rating.classic.kernels.solve import solve_rows
from trainer.workers import Threads

PARTNER_COUNT = 700
NOISE_PRECISION = 1.7


def random_problem(size, random):
    partners = 0.5 * random.standard_normal((PARTNER_COUNT, size), np.float32)
    root = random.standard_normal((size, size))
    return partners, root @ root.T + np.eye(size), random.random(size)


def random_row(count, random):
    columns = np.sort(random.choice(PARTNER_COUNT, count, replace=False)).astype(np.int32)
    return columns, random.standard_normal(count, np.float32)


def shard(rows):
    starts = np.cumsum([0, *(len(columns) for columns, _ in rows)])
    return Threads(2).shard(Csr(starts, *map(np.concatenate, zip(*rows, strict=True))))


def dense(row, partners, prior, mean, biased):
    design, targets = partners[row[0]].astype(np.float64), row[1].astype(np.float64)
    if biased:
        targets -= design[:, -1]
        design[:, -1] = 1
    precision = prior + NOISE_PRECISION * design.T @ design
    mode = np.linalg.solve(precision, prior @ mean + NOISE_PRECISION * design.T @ targets)
    return mode, precision, lambda vectors: ((vectors @ design.T - targets) ** 2).sum(axis=-1)


@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize("size", [1, 2, 7, 8, 10, 11, 17, 33, 70])
def test_modes_and_errors(size, biased):
    random = np.random.default_rng(size)
    partners, prior, growth = random_problem(size, random)
    rows = [random_row(count, random) for count in [*range(size + 6), 0, 650, 1]]
    means = random.standard_normal((len(rows), size), np.float32)
    solved = solve_rows(
        shard(rows),
        partners,
        prior,
        means=means,
        per_rating=growth,
        noise_precision=NOISE_PRECISION,
        biased=biased,
    )
    for row, mean, vector, error in zip(rows, means, *solved, strict=True):
        mode, _, error_of = dense(
            row, partners, prior + np.diag(growth * len(row[0])), mean, biased
        )
        np.testing.assert_allclose(vector, mode, atol=2e-4)
        assert error == pytest.approx(error_of(mode), rel=1e-3, abs=2e-3)


@pytest.mark.parametrize("count", [0, 1, 4, 30])
def test_draws_follow_the_conditional(count):
    random, size, copies = np.random.default_rng(count), 9, 20_000
    partners, prior, _ = random_problem(size, random)
    row, mean = random_row(count, random), random.standard_normal(size)
    drawn = solve_rows(
        shard([row] * copies),
        partners,
        prior,
        means=mean,
        noise_precision=NOISE_PRECISION,
        generator=random,
    )
    mode, precision, error_of = dense(row, partners, prior, mean, biased=False)
    standard = (drawn.vectors - mode) @ np.linalg.cholesky(precision)
    np.testing.assert_allclose(standard.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(standard.T), np.eye(size), atol=0.04)
    assert np.mean(standard**4) == pytest.approx(3, abs=0.1)
    assert len(np.unique(standard, axis=0)) == copies
    np.testing.assert_allclose(drawn.squared_errors, error_of(drawn.vectors), rtol=1e-3, atol=2e-3)


@kernel
def solve(system, order, width, noise, answer):
    solve_system(system, order, width, SMALLEST_PIVOT, noise, answer)


def test_a_solve_survives_a_prior_that_rounding_swallows():
    rows = np.random.default_rng(0).standard_normal((3, 32), np.float32)  # [target, design]
    system = 100 * rows.T @ rows + 1e-6 * np.eye(32, dtype=np.float32)
    noise, answer = np.zeros((2, 32), np.float32)
    solve(system.ravel(), 32, 32, noise, answer)
    np.testing.assert_allclose(rows[:, 1:] @ answer[1:], rows[:, 0], atol=0.01)
