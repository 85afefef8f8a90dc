"""The objective that `pmf` and `svd` share, on standardised ratings t:

    ½ Σ (t_ij − m_i − w_j − U_i·V_j)²
    + ½ Σ c_i (λ_U |U_i|² + λ_m m_i²) + ½ Σ c_j (λ_V |V_j|² + λ_w w_j²)

c is the row's number of ratings with `scale_by_count`, and otherwise 1. `pmf` has no m and w.
"""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats
from app.data.dataset import Dataset
from app.rating.factors import FactorModel, Side, make_side
from trainer.rating.classic.descent import Evaluation, penalty_total, random_factors
from trainer.rating.classic.kernels.gradients import Operand, row_errors
from trainer.rating.classic.penalties import penalty_prior, row_penalties, unbiased_side
from trainer.rating.classic.ratings import Ratings, standard_units
from trainer.run import Run


class Settings(NamedTuple):
    rank: int
    strengths: tuple[float, ...]  # λ_U and λ_V, then λ_m and λ_w if there are biases
    by_count: bool
    center: bool
    seed: int


class Factorization:
    """Its parameters are U and V, then m and w as columns if there are biases."""

    def __init__(self, data: Dataset, run: Run, settings: Settings) -> None:
        self.ratings = Ratings(data, run, standard_units(data, center=settings.center))
        self.settings, self.biased = settings, len(settings.strengths) > 2
        self.counts = self.ratings.user_counts, self.ratings.item_counts
        self.penalties = [
            row_penalties(strength, self.counts[at % 2], settings.by_count)
            for at, strength in enumerate(settings.strengths)
        ]

    def start(self) -> list[Floats]:
        generator = np.random.default_rng(self.settings.seed)
        factors = [random_factors(counts, self.settings.rank, generator) for counts in self.counts]
        return factors + self.zero_biases() if self.biased else factors

    def zero_biases(self) -> list[Floats]:
        return [np.zeros((len(counts), 1), np.float32) for counts in self.counts]

    def evaluate(self, parameters: list[Floats]) -> Evaluation:
        users, items = self._operands(parameters)
        of_users = row_errors(self.ratings.by_user, users, items, logistic=False)
        of_items = row_errors(self.ratings.by_item, items, users, logistic=False)
        slopes = [of_users.factors, of_items.factors, of_users.offsets, of_items.offsets]
        return Evaluation(
            of_users.total / 2, self.ratings.rmse(of_users.total), slopes[: len(parameters)]
        )

    def objective(self, parameters: list[Floats], squared_error: float) -> float:
        return (squared_error + penalty_total(self, parameters)) / 2

    def error_at_zero(self) -> float:
        return float(np.sum(self.ratings.units.of(self.ratings.data.ratings.values) ** 2))

    def squared_error(self, parameters: list[Floats]) -> float:
        return row_errors(self.ratings.by_user, *self._operands(parameters), logistic=False).total

    def _operands(self, parameters: list[Floats]) -> tuple[Operand, Operand]:
        users, items = map(
            Operand, parameters[:2], parameters[2:] or self.zero_biases(), strict=False
        )
        return users, items

    def vectors(self, parameters: list[Floats], side: int) -> Floats:
        """Unpadded factors, followed by the bias if there is one. Side 0 is the users."""
        return np.hstack([parameters[side][:, : self.settings.rank], *parameters[side + 2 :: 2]])

    def prior(self, side: int) -> tuple[Floats, Floats]:
        factor, *bias = self.settings.strengths[side::2]
        return penalty_prior([factor] * self.settings.rank + bias, self.settings.by_count)

    def model(self, parameters: list[Floats]) -> FactorModel:
        users, items = (
            self._side(self.vectors(parameters, side), *self.prior(side)) for side in (0, 1)
        )
        return self.ratings.model(users, items, noise_precision=1, has_biases=self.biased)

    def _side(self, vectors: Floats, precision: Floats, per_rating: Floats) -> Side:
        if self.biased:
            return make_side(vectors, precision, precision_per_rating=per_rating)
        return unbiased_side(vectors, precision, per_rating)
