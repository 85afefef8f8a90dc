"""The Gibbs sampler of Bayesian PMF, and the averaging of its samples into one set of factors."""

from functools import partial
from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats
from app.configs.classic import GibbsConfig
from app.data.graph import RATED
from app.rating.factors import FactorModel
from trainer.rating.base import Fit
from trainer.rating.classic.descent import random_factors
from trainer.rating.classic.kernels.solve import solve_rows
from trainer.rating.classic.penalties import unbiased_side
from trainer.rating.classic.ratings import Ratings, standard_units
from trainer.rating.classic.wishart import Gaussian, draw_gaussian, isotropic
from trainer.rating.curve import Curve

MODE_SWEEPS = 4  # towards the MAP, before any draw
SETTLING_SWEEPS = 2  # draws under the starting priors: a mode is too tight to learn priors from
START_PRECISION = 10.0
WATCH_EVERY = 5


class Sample(NamedTuple):
    """A state of the chain, or the mean of several."""

    users: Floats
    items: Floats
    weights: Floats  # W; no rows in an unconstrained model
    user_mean: Floats
    item_mean: Floats
    user_precision: Floats
    item_precision: Floats
    noise_precision: Floats

    def rotated(self, rotation: Floats) -> Sample:
        vectors = (array @ rotation for array in self[:5])
        precisions = (rotation.T @ matrix @ rotation for matrix in self[5:7])
        return Sample._make([*vectors, *precisions, self.noise_precision])


class Chain:
    def __init__(
        self, config: GibbsConfig, ratings: Ratings, rank: int, noise_precision: float | None
    ) -> None:
        self.config, self.ratings, self.rank = config, ratings, rank
        self.generator = np.random.default_rng(config.seed)
        self.spread = standard_units(ratings.data).span / ratings.units.span
        self.learns_noise = noise_precision is None
        self.noise_precision = noise_precision or 1.5 / self.spread**2
        self.user_prior = self.item_prior = isotropic(rank, START_PRECISION / self.spread)
        self.users = random_factors(ratings.user_counts, rank, self.generator)[:, :rank]
        self.items = np.zeros((len(ratings.item_counts), rank), np.float32)
        self.weights = self.items[:0]
        self.squared_error = 0.0

    def user_means(self) -> Floats | Doubles:
        return self.user_prior.mean

    def user_deviations(self) -> Floats:
        """The vectors that the users' Gaussian describes."""
        return self.users

    def move_vectors(self, generator: np.random.Generator | None) -> None:
        """Draw each from its conditional, or without a generator move it to the mode of that."""
        solve = partial(solve_rows, noise_precision=self.noise_precision, generator=generator)
        mean, precision = self.item_prior
        self.items = solve(self.ratings.by_item, self.users, precision, means=mean).vectors
        self.users, errors = solve(
            self.ratings.by_user, self.items, self.user_prior.precision, means=self.user_means()
        )
        self.squared_error = float(errors.sum(dtype=np.float64))

    def draw_priors(self) -> None:
        self.user_prior = self.draw_prior(self.user_deviations(), self.ratings.user_counts)
        self.item_prior = self.draw_prior(self.items, self.ratings.item_counts)
        if self.learns_noise:  # under a gamma prior worth two ratings
            rate = self.spread**2 + self.squared_error / 2
            drawn = self.generator.gamma(1 + self.ratings.count / 2) / rate
            # Real ratings are not Gaussian with one variance, and the exact α trusts them too far.
            self.noise_precision = self.config.noise_discount * drawn

    def draw_prior(self, vectors: Floats, counts: Floats) -> Gaussian:
        # Rows without ratings only echo the prior: leaving them out is exact, and mixes faster.
        informed = vectors if counts.all() else vectors[counts > 0]
        return draw_gaussian(
            informed, self.config.wishart_scale, self.config.mean_strength, self.generator
        )

    def sample(self) -> Sample:
        means, precisions = zip(self.user_prior, self.item_prior, strict=True)
        priors = (
            np.array(value, np.float32) for value in (*means, *precisions, self.noise_precision)
        )
        return Sample(self.users, self.items, self.weights, *priors)


def run_chain(chain: Chain) -> Fit:
    """Serve the mean of the samples, each first rotated onto those before it.

    Predictions and priors do not change when all vectors turn together, so the chain drifts through
    rotations, and a plain mean would blur the factors.
    """
    config, ratings = chain.config, chain.ratings
    for sweep in range(MODE_SWEEPS + SETTLING_SWEEPS):
        chain.move_vectors(None if sweep < MODE_SWEEPS else chain.generator)
        ratings.run.report(0.0)
    sweeps = config.burn_in + config.samples
    curve = Curve(ratings.data, ratings.run, sweeps)
    total, kept = chain.sample(), 1
    for sweep in range(sweeps):
        chain.draw_priors()
        chain.move_vectors(chain.generator)
        if sweep <= config.burn_in:
            total = chain.sample()
        else:
            left, _, right = np.linalg.svd(
                chain.items.T @ total.items + chain.users.T @ total.users
            )
            total = Sample._make(
                map(np.add, total, chain.sample().rotated(left @ right), strict=False)
            )
            kept += 1
        is_watched = (sweeps - 1 - sweep) % WATCH_EVERY == 0
        model = partial(_mean_model, ratings, total, kept) if is_watched else None
        curve.add(model, train_rmse=ratings.rmse(chain.squared_error))
    noise = float(ratings.units.span / np.sqrt(total.noise_precision / kept))
    return Fit(
        _mean_model(ratings, total, kept),
        curve.points,
        {"rank": chain.rank, "noise_deviation": noise},
    )


def _mean_model(ratings: Ratings, total: Sample, count: int) -> FactorModel:
    mean = Sample._make(array / count for array in total)
    users = unbiased_side(
        mean.users,
        mean.user_precision,
        mean=mean.user_mean,
        features=(RATED, mean.weights) if len(mean.weights) else None,
        feature_power=1,
    )
    items = unbiased_side(mean.items, mean.item_precision, mean=mean.item_mean)
    return ratings.model(users, items, noise_precision=mean.noise_precision, has_biases=False)
