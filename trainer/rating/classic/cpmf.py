"""Constrained PMF (Salakhutdinov and Mnih, 2007).

r = g(X_i·V_j),  X_i = Y_i + mean(W_k) over the items that i rated
"""

from dataclasses import replace

import numpy as np

from app.arrays import Floats
from app.configs.classic import CpmfConfig
from app.data.dataset import Dataset
from app.data.graph import RATED
from app.rating.factors import FactorModel
from trainer.rating.base import Fit
from trainer.rating.classic.descent import Evaluation, descend, random_factors
from trainer.rating.classic.kernels.gradients import Slope
from trainer.rating.classic.logistic import LogisticRatings, constant_offsets
from trainer.run import Run

# W is lightly penalised, because a mean of many rows is small.
PENALTY_MULTIPLES = {"user_penalty": 1.5, "item_penalty": 1.5, "constraint_penalty": 0.04}


class Constrained:
    """Its parameters are Y, V and W."""

    def __init__(self, config: CpmfConfig, data: Dataset, run: Run) -> None:
        self.ratings = LogisticRatings(data, run, config)
        self.rated = self.ratings.rated(power=1)
        self.strengths = self.ratings.penalties(PENALTY_MULTIPLES)
        self.counts = [self.ratings.user_counts, self.ratings.item_counts, self.ratings.item_counts]
        self.penalties = self.ratings.row_penalties(self.strengths, self.counts)

    def start(self) -> list[Floats]:
        generator = np.random.default_rng(self.ratings.config.seed)
        return [random_factors(counts, self.ratings.rank, generator) for counts in self.counts]

    def evaluate(self, parameters: list[Floats]) -> Evaluation:
        own, items, weights = parameters
        of_users, of_items = self.ratings.errors(
            constant_offsets(own + self.rated @ weights), items
        )
        # A user's shares sum to one, so the same product bounds the curvature along W.
        of_weights = Slope(*(self.rated.T @ part for part in of_users.factors))
        return Evaluation(
            self.ratings.precision * of_users.total / 2,
            self.ratings.rmse(of_users.total),
            [of_users.factors, of_items.factors, of_weights],
        )

    def model(self, parameters: list[Floats]) -> FactorModel:
        ratings = self.ratings
        own, items, weights = (values[:, : ratings.rank] for values in parameters)
        users = ratings.side(
            own + self.rated @ weights,
            self.strengths["user_penalty"],
            features=(RATED, weights),
            feature_power=1,
        )
        return ratings.logistic_model(users, ratings.side(items, self.strengths["item_penalty"]))


def fit(config: CpmfConfig, data: Dataset, run: Run) -> Fit:
    problem = Constrained(config, data, run)
    return replace(
        descend(problem, config), chosen={"rank": problem.ratings.rank, **problem.strengths}
    )
