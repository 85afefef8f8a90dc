"""Settings that a penalised model chooses on a held-out tenth of its own training ratings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from app.configs.classic import PenalisedConfig, PmfConfig, SvdConfig
from app.data.dataset import Dataset
from trainer.evaluation.metrics import rmse
from trainer.evaluation.splits import Holdout, random_split
from trainer.rating.base import Fit
from trainer.rating.classic.descent import descend
from trainer.rating.classic.linear import Factorization, Settings
from trainer.rating.classic.ratings import default_rank, ratings_per_row
from trainer.rating.classic.solvers import alternate, follow, stochastic
from trainer.run import Run

LARGEST_RANK = 16  # a point estimate gains nothing from more
PENALTY_GUESS = 14.0
PENALTY_NAMES = ("user_penalty", "item_penalty", "user_bias_penalty", "item_bias_penalty")
VALIDATION_SHARE = 0.1
FEWEST_TO_VALIDATE = 500  # on fewer ratings, a held-out tenth is mostly noise
RUNG = 1.6  # ratio between the penalties that are tried
MOST_TRIALS = 9
SMALLEST_GAIN = 3e-4  # share of the RMSE that is worth another trial
TRIAL_EPOCHS = 5
ALS_EPOCHS = 12
SGD_EPOCHS = 100
PATIENCE = 3


def penalised_rank(config: PenalisedConfig, data: Dataset) -> int:
    return config.rank or min(default_rank(data), LARGEST_RANK)


def fit_linear(
    config: PmfConfig | SvdConfig,
    data: Dataset,
    run: Run,
    *,
    center: bool,
    biases: tuple[float, ...] = (),
) -> Fit:
    """Fit `pmf`, or `svd` if there are penalties for biases."""
    rank = penalised_rank(config, data)

    def settings_with(penalty: float) -> Settings:
        factors = config.user_penalty or penalty, config.item_penalty or penalty
        return Settings(rank, factors + biases, config.scale_by_count, center, config.seed)

    if config.user_penalty and config.item_penalty:
        settings = settings_with(PENALTY_GUESS)
    else:
        settings = settings_with(choose_penalty(data, run.part(0, 0.3), settings_with))
        run = run.part(0.3, 1)
    if config.solver == "gd":
        fit = descend(Factorization(data, run, settings), config)
    elif config.solver == "als":
        problem = Factorization(data, run, settings)
        fit = follow(problem, alternate(problem), config.epochs or ALS_EPOCHS, config.tolerance)
    else:
        epochs = _best_epoch_count(config, data, run.part(0, 0.5), settings)
        problem = Factorization(data, run.part(0.5, 1), settings)
        fit = follow(problem, stochastic(problem, config), epochs)
    penalties = dict(zip(PENALTY_NAMES, settings.strengths, strict=False))
    return replace(fit, chosen={"rank": rank, **penalties, "epochs": len(fit.curve)})


def choose_penalty(data: Dataset, run: Run, settings_with: Callable[[float], Settings]) -> float:
    """The factor penalty under which a short ALS fit predicts best."""
    common = settings_with(PENALTY_GUESS)
    guess = PENALTY_GUESS / (2 * ratings_per_row(data) if common.by_count else 1)
    split = _validation_split(data, common.seed)
    if split is None:
        return guess

    def error_at(rung: int, trial: int) -> float:
        part = replace(run, watched=None).part(1 - 0.7**trial, 1 - 0.7 ** (trial + 1))
        problem = Factorization(split.train, part, settings_with(guess * RUNG**rung))
        return rmse(*split, follow(problem, alternate(problem), TRIAL_EPOCHS).model)

    return float(f"{guess * RUNG ** _lowest_rung(error_at):.3g}")


def _lowest_rung(error_at: Callable[[int, int], float]) -> float:
    """Walk from rung 0 while the error falls, and finish on a parabola."""
    errors = {0: error_at(0, 0), -1: error_at(-1, 1)}
    best, direction = (-1, -1) if errors[-1] < errors[0] else (0, 1)
    while len(errors) < MOST_TRIALS:
        errors[best + direction] = error_at(best + direction, len(errors))
        if errors[best + direction] >= errors[best] * (1 - SMALLEST_GAIN):
            break
        best += direction
    below, middle, above = (errors.get(best + step, errors[best]) for step in (-1, 0, 1))
    bend = below - 2 * middle + above
    return best + (float(np.clip((below - above) / (2 * bend), -1, 1)) if bend > 0 else 0)


def _best_epoch_count(config: PenalisedConfig, data: Dataset, run: Run, settings: Settings) -> int:
    """Run SGD on a split until the validation error stops falling; the real fit runs as long."""
    limit = config.epochs or SGD_EPOCHS
    split = _validation_split(data, config.seed)
    if split is None:
        return limit
    problem = Factorization(split.train, run, settings)
    epochs = stochastic(problem, config)
    best, least, at_zero = 1, np.inf, problem.error_at_zero() / 2
    for epoch in range(1, limit + 1):
        parameters, training_error = next(epochs)
        error = rmse(*split, problem.model(parameters))
        run.report(epoch / limit)
        # Until the factors explain more than they cost, they are still shedding the random start.
        if error < least or problem.objective(parameters, training_error) > at_zero:
            best, least = epoch, error
        elif epoch - best >= PATIENCE:
            break
    return best


def _validation_split(data: Dataset, seed: int) -> Holdout | None:
    enough = len(data.ratings.values) >= FEWEST_TO_VALIDATE
    return random_split(data, VALIDATION_SHARE, seed) if enough else None
