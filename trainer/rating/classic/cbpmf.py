"""Constrained Bayesian PMF (Hao, Ma and Wang, 2021), on ratings mapped to [0, 1].

    r = 1/2 + X_i·V_j / 4,  X_i = U_i + mean(W_k, k rated)

The chain holds X in place of U. The posterior is the same, but given X the ratings say nothing
more of W, so its sweep costs O(ratings × D) rather than O(ratings × D²).
"""

import numpy as np
from scipy.linalg import eigh

from app.arrays import Doubles, Floats
from app.configs.classic import CbpmfConfig
from app.data.dataset import Dataset
from app.jit.lanes import padded
from trainer.rating.base import Fit
from trainer.rating.classic.gibbs import Chain, run_chain
from trainer.rating.classic.kernels.constraint import sweep_weights
from trainer.rating.classic.ratings import (
    Ratings,
    Units,
    default_rank,
    standard_units,
    unit_interval,
)
from trainer.rating.classic.wishart import isotropic
from trainer.run import Run


class ConstrainedChain(Chain):
    def __init__(
        self, config: CbpmfConfig, ratings: Ratings, rank: int, noise_precision: float | None
    ) -> None:
        super().__init__(config, ratings, rank, noise_precision)
        self.rater_shares: Floats = np.reciprocal(ratings.user_counts[ratings.data.by_item.columns])
        self.weights = np.zeros_like(self.items)
        self.offsets: Floats = np.zeros_like(self.users)  # each user's mean of W
        # A mean of many rows is small, so W starts wide enough to explain a share of X.
        typical_count = float(np.median(ratings.user_counts[ratings.user_counts > 0]))
        self.weight_prior = isotropic(rank, self.user_prior.precision[0, 0] / typical_count)

    def user_means(self) -> Floats | Doubles:
        return self.offsets + self.user_prior.mean.astype(np.float32)

    def user_deviations(self) -> Floats:
        return self.users - self.offsets

    def draw_priors(self) -> None:
        super().draw_priors()
        self.weight_prior = self.draw_prior(self.weights, self.ratings.item_counts)

    def move_vectors(self, generator: np.random.Generator | None) -> None:
        super().move_vectors(generator)
        self.move_weights(generator)

    def move_weights(self, generator: np.random.Generator | None) -> None:
        # A padded basis in which U's precision is the identity and W's is diagonal.
        rank, user_precision = self.rank, self.user_prior.precision
        precisions = np.ones(padded(rank), np.float32)
        into, back = np.zeros((2, rank, padded(rank)), np.float32)
        precisions[:rank], basis = eigh(
            self.weight_prior.precision, user_precision, check_finite=False
        )
        into[:, :rank], back[:, :rank] = user_precision @ basis, basis
        mean = self.weight_prior.mean.astype(np.float32)
        before: Floats = (
            self.users - self.offsets - self.user_prior.mean.astype(np.float32)
        ) @ into
        residuals, weights = before.copy(), (self.weights - mean) @ into
        noise = np.zeros_like(weights)
        if generator is not None:
            generator.standard_normal(dtype=np.float32, out=noise)
        starts, raters, _ = self.ratings.data.by_item
        sweep_weights(starts, raters, self.rater_shares, residuals, weights, precisions, noise)
        self.weights = weights @ back.T + mean
        self.offsets = self.offsets + (before - residuals) @ back.T


def fit(config: CbpmfConfig, data: Dataset, run: Run) -> Fit:
    low, span = unit_interval(data)
    origin = standard_units(data).origin if config.center else low + span / 2
    ratings = Ratings(data, run, Units(origin, span / 4))
    # The chain fits 4r − 2, whose precision is a sixteenth of r's.
    noise_precision = config.noise_precision and config.noise_precision / 16
    return run_chain(
        ConstrainedChain(config, ratings, config.rank or default_rank(data), noise_precision)
    )
