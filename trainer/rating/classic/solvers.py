"""Alternating least squares and stochastic gradient descent, for the objective in `linear.py`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from app.arrays import Floats
from app.configs.classic import PenalisedConfig
from trainer.rating.base import Fit
from trainer.rating.classic.kernels.solve import solve_rows
from trainer.rating.classic.kernels.stochastic import Moving, stochastic_epoch
from trainer.rating.classic.linear import Factorization
from trainer.rating.curve import Curve

SGD_RATE = 0.01

# After each epoch: the parameters, and the sum of squared errors.
Epochs = Iterator[tuple[list[Floats], float]]


def follow(problem: Factorization, epochs: Epochs, limit: int, tolerance: float = 0.0) -> Fit:
    ratings = problem.ratings
    curve = Curve(ratings.data, ratings.run, limit)
    start = previous = problem.objective(problem.start(), problem.error_at_zero())
    for _ in range(limit):
        parameters, error = next(epochs)
        value = problem.objective(parameters, error)
        curve.add(
            partial(problem.model, parameters), objective=value, train_rmse=ratings.rmse(error)
        )
        if abs(previous - value) < tolerance * value:
            break
        previous = value
    return Fit(problem.model(parameters), curve.finish(start))


def alternate(problem: Factorization) -> Epochs:
    ratings, rank = problem.ratings, problem.settings.rank
    items = problem.vectors(problem.start(), 1)
    user_prior, item_prior = problem.prior(0), problem.prior(1)
    solve = partial(solve_rows, biased=problem.biased)
    while True:
        users = solve(ratings.by_user, items, user_prior[0], per_rating=user_prior[1]).vectors
        items, errors = solve(ratings.by_item, users, item_prior[0], per_rating=item_prior[1])
        parameters = [users[:, :rank], items[:, :rank], users[:, rank:], items[:, rank:]]
        yield parameters[: len(problem.penalties)], float(errors.sum(dtype=np.float64))


def stochastic(problem: Factorization, config: PenalisedConfig) -> Epochs:
    parameters, ratings = problem.start(), problem.ratings
    # A row's penalty is spread over its ratings, so that an epoch follows the same objective.
    shares = [
        np.where(problem.counts[at % 2] > 0, penalties / np.maximum(problem.counts[at % 2], 1), 0)
        for at, penalties in enumerate(problem.penalties)
    ]
    biases = [column.reshape(-1) for column in parameters[2:] or problem.zero_biases()]
    users, items = (
        Moving(factors, np.zeros_like(factors), share, bias, np.zeros_like(bias), bias_share)
        for factors, share, bias, bias_share in zip(
            parameters[:2], shares[:2], biases, shares[-2:], strict=True
        )
    )
    momentum = config.momentum or 0.0
    links = ratings.data.ratings._replace(values=ratings.units.of(ratings.data.ratings.values))
    stiffness = max(float(np.abs(links.values).max()), *(float(share.max()) for share in shares))
    stable = min(SGD_RATE, 0.25 / stiffness) * (1 - momentum)
    steps = np.float32(config.learning_rate or stable), np.float32(momentum)
    generator = np.random.default_rng(config.seed)
    while True:
        shuffled = links.where(generator.permutation(ratings.count))
        stochastic_epoch(*shuffled, users, items, problem.biased, *steps)
        yield parameters, problem.squared_error(parameters)
