"""SoRec (Ma, Yang, Lyu and King, 2008) with implicit feedback.

r_ij  ≈ g(U_i·(V_j + s_i)),  s_i = Σ y_k / √|I_i| over the items that i rated
t*_ik ≈ g(U_i·Z_k),          t*_ik = t_ik √(in(k) / (out(i) + in(k)))
"""

from dataclasses import replace

import numpy as np

from app.arrays import Floats, Ints, row_of_each_entry
from app.configs.classic import TrustPmfConfig
from app.data.dataset import Dataset
from app.rating.factors import FactorModel
from trainer.rating.base import Fit
from trainer.rating.classic.descent import Evaluation, descend, random_factors
from trainer.rating.classic.kernels.gradients import Operand, Slope, row_errors
from trainer.rating.classic.logistic import LogisticRatings, constant_offsets
from trainer.rating.classic.ratings import row_lengths
from trainer.run import Run

PENALTY_MULTIPLES = {
    "user_penalty": 0.75,
    "item_penalty": 1.75,
    "trustee_penalty": 5.0,
    "implicit_penalty": 1.0,
}


class Social:
    """Its parameters are U, V, Z and y."""

    def __init__(self, config: TrustPmfConfig, data: Dataset, run: Run) -> None:
        self.config = config
        self.ratings = ratings = LogisticRatings(data, run, config)
        self.rated = ratings.rated(power=0.5)
        self.trust_precision = config.trust_weight * ratings.precision
        self.out_degrees, self.in_degrees = row_lengths(data.trusts), row_lengths(data.trusted_by)
        trusts, trusted_by = data.trusts, data.trusted_by
        outgoing = self._discount(row_of_each_entry(trusts), trusts.columns)
        incoming = self._discount(trusted_by.columns, row_of_each_entry(trusted_by))
        self.by_truster = run.shard(trusts._replace(values=trusts.values * outgoing))
        self.by_trustee = run.shard(trusted_by._replace(values=trusted_by.values * incoming))
        self.strengths = ratings.penalties(PENALTY_MULTIPLES)
        counts = [ratings.user_counts, ratings.item_counts, self.in_degrees, ratings.item_counts]
        self.penalties = ratings.row_penalties(self.strengths, counts)

    def _discount(self, trusters: Ints, trustees: Ints) -> Floats:
        followers = self.in_degrees[trustees]
        return np.sqrt(followers / (self.out_degrees[trusters] + followers))

    def start(self) -> list[Floats]:
        ratings, generator = self.ratings, np.random.default_rng(self.config.seed)
        counts = ratings.user_counts + self.out_degrees, ratings.item_counts, self.in_degrees
        users, items, trustees = (random_factors(rows, ratings.rank, generator) for rows in counts)
        shifts = np.zeros_like(items)
        shifts[:, : ratings.rank] = self.config.implicit_start
        return [users, items, trustees, shifts]

    def evaluate(self, parameters: list[Floats]) -> Evaluation:
        users, items, trustees, shifts = parameters
        implicit = self.rated @ shifts
        leanings = np.einsum("ij,ij->i", users, implicit)[:, None]
        of_users, of_items = self.ratings.errors(Operand(users, leanings), items)
        sources, targets = constant_offsets(users), constant_offsets(trustees)
        of_trusters = row_errors(
            self.by_truster, sources, targets, logistic=True, precision=self.trust_precision
        )
        of_trustees = row_errors(
            self.by_trustee, targets, sources, logistic=True, precision=self.trust_precision
        )
        derivative, second_derivative = of_users.offsets
        along_users = Slope(
            of_users.factors.gradient + of_trusters.factors.gradient + derivative * implicit,
            of_users.factors.curvature
            + of_trusters.factors.curvature
            + second_derivative * implicit**2,
        )
        # All of a user's y move their predictions together, hence the root of the count.
        together = second_derivative * np.sqrt(self.ratings.user_counts)[:, None]
        along_shifts = Slope(
            self.rated.T @ (derivative * users), self.rated.T @ (together * users**2)
        )
        return Evaluation(
            (self.ratings.precision * of_users.total + self.trust_precision * of_trusters.total)
            / 2,
            self.ratings.rmse(of_users.total),
            [along_users, of_items.factors, of_trustees.factors, along_shifts],
        )

    def model(self, parameters: list[Floats]) -> FactorModel:
        ratings = self.ratings
        users, items, trustees, shifts = (values[:, : ratings.rank] for values in parameters)
        user_side = ratings.side(users, self.strengths["user_penalty"])
        user_side.vectors[:, -1] = np.einsum("ij,ij->i", users, self.rated @ shifts)
        return ratings.logistic_model(
            user_side,
            ratings.side(items, self.strengths["item_penalty"]),
            item_shifts=shifts,
            trustee_factors=trustees,
            trust_precision=self.trust_precision,
        )


def fit(config: TrustPmfConfig, data: Dataset, run: Run) -> Fit:
    problem = Social(config, data, run)
    return replace(
        descend(problem, config), chosen={"rank": problem.ratings.rank, **problem.strengths}
    )
