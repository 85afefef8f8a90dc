"""One Gibbs sweep of the hybrid model over users or over items.

An own vector is [0, factors, bias] and a partner's is [bias, factors, 1], padded to whole lanes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints, Longs
from app.jit.compiled import inner, kernel
from app.jit.lanes import (
    LANES,
    LOOK_AHEAD,
    add,
    inverse_root,
    load,
    multiply,
    multiply_add,
    prefetch,
    repeat,
    store,
)
from app.rating.levels import LOWER, UPPER, normal_cdf
from app.rating.linalg import START, UNROLL, add_gram, clear, dot
from app.rating.newton import SMALLEST_SCALE
from trainer.rating.normals import QUANTILES, fill_normal
from trainer.workers import Block

SCALE, SHARPNESS = 0, 1  # the columns of `scales`; sharpness is the root of a noise precision
BATCH = 96  # partners gathered at a time, which stay in the nearest cache
LEAST_BOUND = 1e-3  # keeps a row without ratings from dividing by zero


class Conditions(NamedTuple):
    """What all rows of a sweep share."""

    partners: Floats
    partner_scales: Floats
    levels: Floats
    variances: Floats  # of the prior, for each column; zero marks one that is not in use
    order: int  # the bias's column, plus one
    sharpness: float
    scale_concentration: float
    seed: int


class Draws(NamedTuple):
    vectors: Floats
    scales: Floats
    means: Floats  # of the conditionals that the vectors were drawn from
    squared_errors: Floats  # per row, weighed by the partners' precisions alone
    # [strip, row, 2, lane]: how far the ratings would move the prior mean, and their weight in it
    evidence: Floats
    moments: Floats  # per column, summed over rows: the data's share, and the squared shift


def draw_block(
    block: Block, vectors: Floats, scales: Floats, prior_means: Floats, given: Conditions
) -> Draws:
    count, width = vectors.shape
    draws = Draws(
        vectors.copy(),
        scales.copy(),
        np.empty_like(vectors),
        np.empty(count, np.float32),
        np.empty((width // LANES, count, 2, LANES), np.float32),
        np.zeros((2, width), np.float32),
    )
    # Features learn with the vector integrated out, or on sparse data they would hardly move.
    # They move all factors at once, so each takes rank times its curvature, which bounds the sum.
    inflations = np.full(width, given.order - 2, np.float32)
    inflations[given.order - 1] = 1
    seeds = np.random.SeedSequence([given.seed, block.number]).generate_state(2, np.uint64)
    _draw_rows(
        *block.rows,
        prior_means,
        given.partners,
        given.partner_scales,
        given.levels,
        given.variances,
        given.order,
        given.sharpness,
        given.scale_concentration,
        np.array([np.sqrt(given.variances), inflations, np.sqrt(1 - 1 / inflations)]),
        QUANTILES,
        seeds.astype(np.uint64),
        np.empty((3, np.diff(block.rows.starts).max()), np.float32),
        np.empty((BATCH + UNROLL) * width, np.float32),
        np.empty(width * width, np.float32),
        np.zeros((5, width), np.float32),
        *draws,
    )
    return draws


@kernel
def _draw_rows(
    starts: Longs,
    columns: Ints,
    row_levels: Floats,
    prior_means: Floats,
    partners: Floats,
    partner_scales: Floats,
    levels: Floats,
    variances: Floats,
    order: int,
    common_sharpness: float,
    scale_concentration: float,
    per_column: Floats,
    quantiles: Floats,
    seeds: NDArray[np.uint64],
    per_rating: Floats,
    gathered: Floats,
    system: Floats,
    spare: Floats,
    vectors: Floats,
    scales: Floats,
    means: Floats,
    squared_errors: Floats,
    evidence: Floats,
    moments: Floats,
) -> None:
    deviations, inflations, jitter_shares = per_column[0], per_column[1], per_column[2]
    scores, errors, weights = per_rating[0], per_rating[1], per_rating[2]
    noise, curvatures, posteriors, jitters, moves = spare[0], spare[1], spare[2], spare[3], spare[4]
    width, normal_state, uniform_state = len(variances), seeds[0], seeds[1]
    one, held = np.float32(1), np.float32(scale_concentration)

    for row in range(len(vectors)):
        first, count, own = starts[row], starts[row + 1] - starts[row], row * width
        scale, sharpness = scales[row, SCALE], scales[row, SHARPNESS] * np.float32(common_sharpness)
        normal_state = fill_normal(noise, width, normal_state, quantiles)

        # Each rating's score, from a normal cut to its level. All is in units of the noise.
        for index in range(count):
            rated = columns[np.uint64(first + index)]
            later = columns[np.uint64(min(first + index + LOOK_AHEAD, len(columns) - 1))]
            prefetch(partners, later * width)
            prefetch(partners, later * width + width - 1)
            prefetch(partner_scales, later * 2)
            product = dot(vectors, own, partners, rated * width, width)
            scores[index] = product + partners[np.uint32(rated), 0]
        squares = products = np.float32(0)
        for index in range(count):
            entry = np.uint64(first + index)
            partner, level = np.uint32(columns[entry]), np.uint32(row_levels[entry])
            weight = sharpness * partner_scales[partner, SHARPNESS]
            stretch, activation = scale * partner_scales[partner, SCALE], scores[index]
            lower = (stretch * levels[level, LOWER] - activation) * weight
            upper = (stretch * levels[level, UPPER] - activation) * weight
            uniform_state = uniform_state * np.uint64(6364136223846793005) + np.uint64(1)
            error = _draw_between(lower, upper, uniform_state, quantiles)
            score = error + activation * weight
            scores[index], errors[index], weights[index] = score, error, weight
            squares += score * score
            products += score * error

        # The scale stretches all of the row's scores alike.
        growth = _draw_growth(
            squares + held * scale * scale, squares - products, np.float32(count) + held, noise[0]
        )
        growth = max(growth, np.float32(SMALLEST_SCALE) / scale)
        scales[row, SCALE] = scale * growth

        clear(system, START, width * width)
        for start in range(0, count, BATCH):
            taken = min(BATCH, count - start)
            for index in range(taken):
                kept, at = np.uint64(start + index), index * width
                source, weight = columns[np.uint64(first + start + index)] * width, weights[kept]
                for k in range(0, width, LANES):
                    store(gathered, at + k, multiply(repeat(weight), load(partners, source + k)))
                gathered[np.uint64(at)] = errors[kept] + (growth - one) * scores[kept]
            clear(gathered, taken * width, (taken + UNROLL - 1) * width)
            add_gram(system, gathered, taken, order, width)

        # A coordinate's move is a part that is known beforehand, plus its variance times a slope.
        for k in range(order):
            curvatures[k] = system[np.uint64(k * width + k)]
        for k in range(0, width, LANES):
            narrowing = inverse_root(
                multiply_add(load(curvatures, k), load(variances, k), repeat(one))
            )
            deviation = multiply(narrowing, load(deviations, k))
            jitter = multiply(deviation, load(noise, k))
            gap = multiply_add(repeat(-one), load(vectors, own + k), load(prior_means, own + k))
            store(moves, k, multiply_add(gap, multiply(narrowing, narrowing), jitter))
            store(posteriors, k, multiply(deviation, deviation))
            store(jitters, k, jitter)
        squared_errors[row] = _settle(system, order, width, posteriors, moves) / sharpness**2

        for k in range(0, width, LANES):
            drawn, jitter = add(load(vectors, own + k), load(moves, k)), load(jitters, k)
            mean = multiply_add(repeat(-one), jitter, drawn)
            shift = multiply_add(repeat(-one), load(prior_means, own + k), mean)
            store(vectors, own + k, drawn)
            store(means, own + k, mean)
            curvature = load(curvatures, k)
            store(moments, k, multiply_add(curvature, load(posteriors, k), load(moments, k)))
            store(moments, width + k, multiply_add(shift, shift, load(moments, width + k)))

            bound = multiply(multiply(curvature, load(variances, k)), load(inflations, k))
            bound = add(bound, repeat(LEAST_BOUND))
            rest = inverse_root(add(bound, repeat(one)))
            reliability = multiply(bound, multiply(rest, rest))
            gain = inverse_root(reliability)
            estimate = multiply(
                gain, multiply_add(gain, shift, multiply(jitter, load(jitter_shares, k)))
            )
            at = 2 * (k * len(vectors) + row * LANES)
            store(evidence, at, estimate)
            store(evidence, at + LANES, reliability)


@inner
def _settle(
    system: Floats, order: int, width: int, posteriors: Floats, moves: Floats
) -> np.float32:
    """Finish each move given those before it, and return the squared error after them all."""
    squared_error = system[0]
    for k in range(1, order):
        line, column = np.uint64(k * width), np.uint64(k)
        slope = system[line]
        for before in range(np.uint64(1), column):
            slope -= system[line + before] * moves[before]
        move = moves[column] + posteriors[column] * slope
        moves[column] = move
        squared_error -= move * (slope + slope - move * system[line + column])
    return np.float32(max(squared_error, np.float32(0)))


@inner
def _draw_between(
    lower: np.float32, upper: np.float32, bits: np.uint64, quantiles: Floats
) -> np.float32:
    below = normal_cdf(lower)
    uniform = np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2**-24)
    share = below + (normal_cdf(upper) - below) * uniform
    drawn = quantiles[min(np.uint32(share * np.float32(2**16)), np.uint32(2**16 - 1))]
    return np.float32(min(max(drawn, lower), upper))


@inner
def _draw_growth(
    square: np.float32, linear: np.float32, power: np.float32, noise: np.float32
) -> np.float32:
    """From the normal that best fits the density c^power · exp(linear · c − square · c² / 2)."""
    mode = (linear + np.sqrt(linear * linear + np.float32(4) * square * power)) / (square + square)
    return np.float32(mode + noise * mode / np.sqrt(square * mode * mode + power))
