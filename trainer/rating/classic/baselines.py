"""Three predictors to measure the others against, in the form that the engine serves."""

import numpy as np

from app.arrays import Floats, Ints
from app.configs.base import ModelConfig
from app.data.dataset import Dataset
from app.rating.factors import FIXED_AT_ZERO, Side, make_model, make_side
from trainer.rating.base import Fit
from trainer.rating.classic.penalties import NO_COUNT, unbiased_side
from trainer.rating.classic.ratings import standard_units
from trainer.run import Run

UNIFORM_RANK = 16
PROBIT_SLOPE = 1.702  # g(1.702 z) is within 0.01 of the normal distribution function at z


def fit_uniform(config: ModelConfig, data: Dataset, run: Run) -> Fit:
    """Random vectors whose product is normal, which g spreads evenly over the scale."""
    generator = np.random.default_rng(config.seed)
    users = generator.standard_normal((data.user_count + 1, UNIFORM_RANK), np.float32)
    users *= PROBIT_SLOPE / np.linalg.norm(users, axis=1, keepdims=True)
    items = generator.standard_normal((data.item_count + 1, UNIFORM_RANK), np.float32)
    # The spare vector is a prior that no rating can move, for whoever arrives later.
    rigid = FIXED_AT_ZERO * np.eye(UNIFORM_RANK, dtype=np.float32)
    sides = (unbiased_side(vectors[1:], rigid, mean=vectors[0]) for vectors in (users, items))
    low, high = data.scale
    return Fit(
        make_model(data, *sides, noise_precision=1, origin=low, span=high - low or 1, logistic=True)
    )


def fit_global_mean(config: ModelConfig, data: Dataset, run: Run) -> Fit:
    rigid = np.full((1, 1), FIXED_AT_ZERO, np.float32)
    sides = (
        make_side(np.zeros((count, 1), np.float32), rigid)
        for count in (data.user_count, data.item_count)
    )
    origin, span = standard_units(data)
    return Fit(make_model(data, *sides, noise_precision=1, origin=origin, span=span))


def fit_mean_of_means(config: ModelConfig, data: Dataset, run: Run) -> Fit:
    """(global + user's + item's mean) / 3, where a missing mean is the global one."""
    units = standard_units(data)
    values = units.of(data.ratings.values)
    users = _third_of_mean(data.ratings.sources, values, data.user_count)
    items = _third_of_mean(data.ratings.targets, values, data.item_count)
    return Fit(
        make_model(data, users, items, noise_precision=1, origin=units.origin, span=units.span)
    )


def _third_of_mean(rows: Ints, values: Floats, row_count: int) -> Side:
    counts = np.maximum(np.bincount(rows, minlength=row_count), 1)
    biases = (np.bincount(rows, values, row_count) / (3 * counts)).astype(np.float32)
    return make_side(
        biases[:, None],
        np.full((1, 1), NO_COUNT, np.float32),
        precision_per_rating=np.full(1, 2, np.float32),  # a live solve then divides by 3 · count
    )
