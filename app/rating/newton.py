"""Newton's method for one vector, under any of the models' likelihoods."""

import numpy as np

from app.arrays import Floats, Ints
from app.jit.borrowing import spliced
from app.jit.compiled import inner
from app.jit.lanes import LANES
from app.rating.factors import FactorModel
from app.rating.levels import score_bounds, truncated_moments
from app.rating.linalg import START, clear, solve_system

MOST_STEPS = 10
SETTLED = 0.05  # a step's squared length, in posterior standard deviations
SMALLEST_SCALE = 0.2
SMALLEST_PIVOT = 1e-4  # of its diagonal entry

# What is kept of each observation, in the rows of a table that follow its design.
OFFSET, PARTNER_SCALE, SHARPNESS, ACTIVATION, SLOPE, CURVATURE, WEIGHTED, ROW_COUNT = range(8)


@spliced
def refine(
    model: FactorModel,
    is_user: bool,
    index: int,
    observed: Ints,
    targets: Floats,
    rated: int,
    vector: Floats,
) -> None:
    """Move `vector` from the prior mean to the mode. Trust edges follow the `rated` ratings."""
    side = model.users if is_user else model.items
    size, count = len(side.prior_mean), len(observed)
    is_ordinal = len(model.levels) > 0
    unknowns = size + is_ordinal  # the scale is one more
    design = np.empty((unknowns, count), np.float32)
    table = np.empty((ROW_COUNT, count), np.float32)
    # Laid out as in `linalg.py`: unknown k has line k + 1, which starts with its gradient.
    width = (unknowns + LANES) // LANES * LANES
    system = np.empty((unknowns + 1) * width, np.float32)
    mean, shift = np.empty(size, np.float32), np.empty(size, np.float32)
    step, no_noise = np.empty(width, np.float32), np.empty(width, np.float32)
    clear(no_noise, START, width)
    _gather(model, is_user, observed, rated, shift, design, table)
    for k in range(size):
        mean[k] = vector[k]
    if is_ordinal and 0 <= index < len(side.vectors):  # the trained vector is usually close
        for k in range(unknowns):
            vector[k] = side.vectors[index, k]

    for _ in range(MOST_STEPS):
        for entry in range(count):
            table[ACTIVATION, entry] = table[OFFSET, entry]
        for k in range(size):
            coefficient = vector[k]
            for entry in range(count):
                table[ACTIVATION, entry] += coefficient * design[k, entry]
        clear(system, START, len(system))
        for i in range(size):
            line = (i + 1) * width
            for k in range(size):
                precision = side.prior_precision[i, k]
                if k == i:
                    precision += side.precision_per_rating[i] * np.float32(rated)
                system[line + k + 1] = precision
                system[line] += precision * (mean[k] - vector[k])
        if is_ordinal:
            scale, held = vector[size], side.ordinal.scale_concentration
            spent = held + _weigh_levels(model, targets, scale, design, table)
            system[unknowns * width] = spent / scale - held * scale
            system[unknowns * width + unknowns] = spent / (scale * scale) + held
        else:
            _weigh_values(model, targets, rated, table)
        _add_observations(design, table, system, width)

        solve_system(system, unknowns + 1, width, SMALLEST_PIVOT, no_noise, step)
        length = -system[0]
        for k in range(unknowns):
            vector[k] += step[k + 1]
        if is_ordinal:
            vector[size] = max(vector[size], SMALLEST_SCALE)
        if length < SETTLED * is_ordinal or not (is_ordinal or model.logistic):
            break
    for k in range(size - 1):
        vector[size - 1] += vector[k] * shift[k]


@spliced
def _gather(
    model: FactorModel,
    is_user: bool,
    observed: Ints,
    rated: int,
    shift: Floats,
    design: Floats,
    table: Floats,
) -> None:
    """Lay the partners' vectors side by side, one observation a column."""
    other = model.items if is_user else model.users
    vectors, prior_mean, rank = other.vectors, other.prior_mean, len(shift) - 1
    for k in range(rank):
        shift[k] = 0
    for entry in range(rated if is_user and len(model.item_shifts) else 0):
        if observed[entry] < len(model.item_shifts):
            for k in range(rank):
                shift[k] += model.item_shifts[observed[entry], k] * np.float32(rated**-0.5)
    for entry in range(rated):
        partner = observed[entry]
        known = partner < len(vectors)
        for k in range(rank):
            design[k, entry] = shift[k] + (vectors[partner, k] if known else prior_mean[k])
        design[rank, entry] = 1
        bias = vectors[partner, rank] if known else prior_mean[rank]
        table[OFFSET, entry] = model.intercept + bias
        if len(model.levels):
            # A user's variance has the noise in it, and an item's has not.
            variance = vectors[partner, rank + 2] if known else other.ordinal.doubt
            variance += (is_user or not known) / model.noise_precision
            table[PARTNER_SCALE, entry] = vectors[partner, rank + 1] if known else 1
            table[SHARPNESS, entry] = variance**-0.5
    for entry in range(rated, len(observed)):
        known = observed[entry] < len(model.trustee_factors)
        for k in range(rank):
            design[k, entry] = model.trustee_factors[observed[entry], k] if known else 0
        design[rank, entry] = table[OFFSET, entry] = 0


@inner
def _weigh_values(model: FactorModel, targets: Floats, rated: int, table: Floats) -> None:
    """Each log likelihood's slope and Gauss-Newton curvature, under Gaussian noise."""
    for entry in range(len(targets)):
        target, weight = float(targets[entry]), model.trust_precision
        if entry < rated:
            target, weight = (target - model.origin) / model.span, model.noise_precision
        fitted, gain = float(table[ACTIVATION, entry]), 1.0
        if model.logistic:
            fitted = 1 / (1 + np.exp(-fitted))
            gain = fitted * (1 - fitted)
        table[SLOPE, entry] = weight * gain * (target - fitted)
        table[CURVATURE, entry] = weight * gain * gain


@inner
def _weigh_levels(
    model: FactorModel, ratings: Floats, scale: np.float32, design: Floats, table: Floats
) -> float:
    """The same for levels. Fills the scale's design, and returns how many scores are pinned."""
    pinned = 0.0
    for entry in range(len(ratings)):
        lower, upper = score_bounds(model.levels, ratings[entry])
        sharpness = table[SHARPNESS, entry]
        stretch, activation = scale * table[PARTNER_SCALE, entry], table[ACTIVATION, entry]
        surprise, certainty = truncated_moments(
            (stretch * lower - activation) * sharpness, (stretch * upper - activation) * sharpness
        )
        table[SLOPE, entry] = surprise * sharpness
        table[CURVATURE, entry] = certainty * sharpness * sharpness
        design[len(design) - 1, entry] = -(activation + surprise / sharpness) / scale
        pinned += certainty
    return pinned


@inner
def _add_observations(design: Floats, table: Floats, system: Floats, width: int) -> None:
    for i in range(len(design)):
        total = np.float32(0)
        for entry in range(design.shape[1]):
            total += table[SLOPE, entry] * design[i, entry]
            table[WEIGHTED, entry] = table[CURVATURE, entry] * design[i, entry]
        system[(i + 1) * width] += total
        for k in range(i + 1):
            total = np.float32(0)
            for entry in range(design.shape[1]):
                total += table[WEIGHTED, entry] * design[k, entry]
            system[(i + 1) * width + k + 1] += total
