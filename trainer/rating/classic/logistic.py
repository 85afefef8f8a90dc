"""What `cpmf` and `trust_pmf` share: ratings mapped to [0, 1] and fitted through g."""

import math
from typing import Any

import numpy as np

from app.arrays import Floats
from app.configs.classic import LogisticConfig
from app.data.dataset import Dataset
from app.rating.factors import FactorModel, Side
from trainer.rating.classic.kernels.gradients import Errors, Operand, row_errors
from trainer.rating.classic.linear import Settings
from trainer.rating.classic.penalties import penalty_prior, row_penalties, unbiased_side
from trainer.rating.classic.ratings import Ratings, standard_units, unit_interval
from trainer.rating.classic.selection import choose_penalty, penalised_rank
from trainer.run import Run

EDGE = 0.001  # keeps the logit finite when every rating is at one end of the scale


class LogisticRatings(Ratings):
    def __init__(self, data: Dataset, run: Run, config: LogisticConfig) -> None:
        super().__init__(data, run, unit_interval(data))
        mean, spread = standard_units(data)
        mapped = min(max((mean - self.units.origin) / self.units.span, EDGE), 1 - EDGE)
        self.intercept = math.log(mapped / (1 - mapped)) if config.center else 0.0
        # Errors count in standard deviations, so that penalties mean what they do in `pmf`.
        self.precision = (self.units.span / spread) ** 2
        self.gain = mapped * (1 - mapped) * self.units.span / spread  # deviations per activation
        self.config, self.rank = config, penalised_rank(config, data)

    def penalties(self, multiples: dict[str, float]) -> dict[str, float]:
        """The named penalties. One left open is a multiple of the best for plain PMF.

        ALS finds that in a fraction of the time that trials of this model would take.
        """
        given = {name: getattr(self.config, name) for name in multiples}
        if all(given.values()):
            return given
        common = Settings(self.rank, (), self.config.scale_by_count, True, self.config.seed)
        plain = choose_penalty(
            self.data,
            self.run.part(0, 0.2),
            lambda penalty: common._replace(strengths=(penalty, penalty)),
        )
        self.run = self.run.part(0.2, 1)
        return {
            name: given[name] or float(f"{multiple * plain * self.gain:.3g}")
            for name, multiple in multiples.items()
        }

    def row_penalties(self, penalties: dict[str, float], counts: list[Floats]) -> list[Floats]:
        by_count = self.config.scale_by_count
        return [
            row_penalties(*pair, by_count) for pair in zip(penalties.values(), counts, strict=True)
        ]

    def side(self, factors: Floats, penalty: float, **details: Any) -> Side:
        prior = penalty_prior([penalty] * self.rank, self.config.scale_by_count)
        return unbiased_side(factors, *prior, **details)

    def errors(self, users: Operand, items: Floats) -> tuple[Errors, Errors]:
        """By user and by item."""
        partners = constant_offsets(items, self.intercept)
        return (
            row_errors(self.by_user, users, partners, logistic=True, precision=self.precision),
            row_errors(self.by_item, partners, users, logistic=True, precision=self.precision),
        )

    def logistic_model(self, users: Side, items: Side, **trust: Floats | float) -> FactorModel:
        return self.model(
            users,
            items,
            noise_precision=self.precision,
            intercept=self.intercept,
            logistic=True,
            has_biases=False,
            **trust,
        )


def constant_offsets(factors: Floats, offset: float = 0.0) -> Operand:
    return Operand(factors, np.full((len(factors), 1), offset, np.float32))
