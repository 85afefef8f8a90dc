"""Full-batch gradient descent on ½ precision · Σ error² + ½ Σ penalty · parameter²."""

from typing import NamedTuple, Protocol

import numpy as np

from app.arrays import Floats
from app.configs.classic import PenalisedConfig
from app.jit.lanes import padded
from app.rating.factors import FactorModel
from trainer.rating.base import Fit
from trainer.rating.classic.kernels.gradients import Slope, take_step
from trainer.rating.classic.ratings import Ratings
from trainer.rating.curve import Curve

EPOCHS = 200
SCALED_MOMENTUM = 0.7
FIRST_SCALED_RATE = 0.5
CALM_EPOCHS = 3  # one small change may only be the turn of a swing
START_SPREAD = 0.1


class Evaluation(NamedTuple):
    """The objective without its penalties, and its slope along each parameter array."""

    loss: float
    train_rmse: float
    slopes: list[Slope]


class Objective(Protocol):
    penalties: list[Floats]  # for each parameter array, one a row

    @property
    def ratings(self) -> Ratings: ...

    def start(self) -> list[Floats]: ...

    def evaluate(self, parameters: list[Floats]) -> Evaluation: ...

    def model(self, parameters: list[Floats]) -> FactorModel: ...


def random_factors(counts: Floats, rank: int, generator: np.random.Generator) -> Floats:
    """Small padded vectors; zero for rows that nothing would move."""
    factors = np.zeros((len(counts), padded(rank)), np.float32)
    factors[:, :rank] = generator.random((len(counts), rank), np.float32) - 0.5
    return factors * np.where(counts > 0, np.float32(START_SPREAD * 12**0.5), 0)[:, None]


def penalty_total(objective: Objective, parameters: list[Floats]) -> float:
    return sum(
        float(np.einsum("ij,ij->i", values, values) @ penalties.astype(np.float64))
        for values, penalties in zip(parameters, objective.penalties, strict=True)
    )


def descend(objective: Objective, config: PenalisedConfig) -> Fit:
    """With a learning rate, take plain steps of that size.

    Without one, divide each gradient by its curvature, which long-tailed counts need, and retry
    with half the rate any step that would raise the objective.
    """
    run, epochs = objective.ratings.run, config.epochs or EPOCHS
    is_scaled = config.learning_rate is None
    rate = config.learning_rate or FIRST_SCALED_RATE
    momentum = SCALED_MOMENTUM * is_scaled if config.momentum is None else config.momentum
    parameters = objective.start()
    velocities = [np.zeros_like(values) for values in parameters]
    moved = [np.empty_like(values) for values in parameters]
    current = objective.evaluate(parameters)
    start = value = current.loss + penalty_total(objective, parameters) / 2
    curve = Curve(objective.ratings.data, run, epochs)

    def step(at: int) -> float:
        return take_step(
            parameters[at],
            velocities[at],
            *current.slopes[at],
            objective.penalties[at],
            np.float32(rate),
            np.float32(momentum),
            is_scaled,
            moved[at],
        )

    def model() -> FactorModel:
        return objective.model(parameters)

    calm = 0
    for _ in range(epochs):
        penalty = sum(run.threads.each(step, range(len(parameters))))
        trial = objective.evaluate(moved)
        reached = trial.loss + penalty / 2
        if is_scaled and not reached <= value:
            rate /= 2
            velocities = [np.zeros_like(values) for values in parameters]
        else:
            calm = calm + 1 if abs(value - reached) <= config.tolerance * value else 0
            parameters, moved, current, value = moved, parameters, trial, reached
            rate = min(rate * 1.1, 1.0) if is_scaled else rate
        curve.add(model, objective=value, train_rmse=current.train_rmse)
        if calm == CALM_EPOCHS:
            break
    return Fit(model(), curve.finish(start))
