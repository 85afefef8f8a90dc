"""One Gibbs sweep of the hybrid model over users or over items.

An own vector is [0, factors, bias] and a partner's is [bias, factors, 1], padded to whole lanes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Doubles, Floats, Ints, Longs
from app.compiled import inner, kernel
from app.engine.levels import LOWER, UPPER, normal_cdf
from app.engine.newton import SMALLEST_SCALE
from trainer.kernels.dense import START, UNROLL, add_gram, clear, dot
from trainer.kernels.lanes import LANES, load, multiply, repeat, store
from trainer.kernels.normals import QUANTILES, fill_normal
from trainer.workers import Block

SCALE, SHARPNESS = 0, 1  # the columns of `traits`; sharpness is the root of a noise precision
BATCH = 96  # partners gathered at a time, which stay in the nearest cache
LEAST_EVIDENCE = 1e-3  # keeps a row without ratings from dividing by zero


class Conditions(NamedTuple):
    """What all rows of a sweep share."""

    partners: Floats
    partner_traits: Floats
    levels: Floats
    variances: Floats  # of the prior, for each column; zero marks padding
    order: int  # columns in use
    sharpness: float
    scale_concentration: float
    seed: int


class Draws(NamedTuple):
    vectors: Floats
    traits: Floats
    means: Floats  # of the conditionals that the vectors were drawn from
    squared_errors: Floats  # per row, weighed by the partners' precisions alone
    evidence: Floats  # [strip, row, pull or weight, lane]: what the row tells its features
    moments: Doubles  # per column, summed over rows: the data's share, and the squared pull


def draw_block(
    block: Block, vectors: Floats, traits: Floats, prior_means: Floats, given: Conditions
) -> Draws:
    count, width = vectors.shape
    draws = Draws(
        vectors.copy(),
        traits.copy(),
        np.zeros_like(vectors),
        np.empty(count, np.float32),
        np.zeros((width // LANES, count, 2, LANES), np.float32),
        np.zeros((2, width)),
    )
    seeds = np.random.SeedSequence([given.seed, block.number]).generate_state(2, np.uint64)
    longest = int(np.diff(block.rows.starts).max())
    _draw_rows(*block.rows, longest, prior_means, given, QUANTILES, seeds, draws)
    return draws


@kernel
def _draw_rows(
    starts: Longs,
    columns: Ints,
    row_levels: Floats,
    longest: int,
    prior_means: Floats,
    given: Conditions,
    quantiles: Floats,
    seeds: NDArray[np.uint64],
    draws: Draws,
) -> None:
    partners, partner_traits, levels, variances = given[:4]
    vectors, traits, means, squared_errors, evidence, moments = draws
    order, width = given.order, len(variances)
    scores, errors = np.empty(longest, np.float32), np.empty(longest, np.float32)
    weights = np.empty(longest, np.float32)
    gathered = np.empty((BATCH + UNROLL) * width, np.float32)
    system = np.empty(width * width, np.float32)
    noise, moves = np.empty(width, np.float32), np.empty(width, np.float32)
    normal_state, uniform_state = seeds[0], seeds[1]
    one = np.float32(1)

    for row in range(len(vectors)):
        first, count = starts[row], starts[row + 1] - starts[row]
        scale, sharpness = traits[row, SCALE], traits[row, SHARPNESS] * np.float32(given.sharpness)
        normal_state = fill_normal(noise, width, normal_state, quantiles)

        # Each rating's score, from a normal cut to its level. All is in units of the noise.
        for place in range(count):
            partner = np.uint32(columns[np.uint64(first + place)])
            product = dot(vectors, row * width, partners, partner * width, width)
            scores[place] = product + partners[partner, 0]
        squares = products = np.float32(0)
        for place in range(count):
            entry = np.uint64(first + place)
            partner, level = np.uint32(columns[entry]), np.uint32(row_levels[entry])
            weight = sharpness * partner_traits[partner, SHARPNESS]
            stretch, activation = scale * partner_traits[partner, SCALE], scores[place]
            lower = (stretch * levels[level, LOWER] - activation) * weight
            upper = (stretch * levels[level, UPPER] - activation) * weight
            uniform_state = uniform_state * np.uint64(6364136223846793005) + np.uint64(1)
            error = _draw_between(lower, upper, uniform_state, quantiles)
            score = error + activation * weight
            scores[place], errors[place], weights[place] = score, error, weight
            squares += score * score
            products += score * error

        # The scale stretches all of the row's scores alike.
        held = np.float32(given.scale_concentration)
        growth = _draw_growth(
            squares + held * scale * scale, squares - products, count + held, noise[0]
        )
        growth = max(growth, np.float32(SMALLEST_SCALE) / scale)
        traits[row, SCALE] = scale * growth

        clear(system, START, width * width)
        for start in range(0, count, BATCH):
            taken = min(BATCH, count - start)
            for place in range(taken):
                source, at = columns[np.uint64(first + start + place)] * width, place * width
                kept = np.uint64(start + place)
                for k in range(0, width, LANES):
                    store(
                        gathered,
                        at + k,
                        multiply(repeat(weights[kept]), load(partners, source + k)),
                    )
                gathered[np.uint64(at)] = errors[kept] + (growth - one) * scores[kept]
            clear(gathered, taken * width, (taken + UNROLL - 1) * width)
            add_gram(system, gathered, taken, order, width)

        # One coordinate after another, each given those before it.
        clear(moves, START, width)
        moves[0], squared_error = -one, system[0]
        for k in range(1, order):
            slope = -dot(system, k * width, moves, START, (k + LANES - 1) // LANES * LANES)
            curvature, variance = system[k * width + k], variances[k]
            old, prior_mean = vectors[row, k], prior_means[row, k]
            posterior = variance / (one + curvature * variance)
            pull = posterior * (slope + curvature * (old - prior_mean))
            jitter = np.sqrt(posterior) * noise[k]
            move = prior_mean + pull + jitter - old
            moves[k], vectors[row, k], means[row, k] = move, old + move, prior_mean + pull
            squared_error -= move * (slope + slope - move * curvature)
            moments[0, k] += curvature * posterior
            moments[1, k] += pull * pull

            # Features learn with the vector integrated out, or they would hardly move. Factors
            # all move at once, so each claims `crowd` times its curvature, which bounds the sum.
            crowd = one if k == order - 1 else np.float32(order - 2)
            claimed = crowd * curvature * variance + np.float32(LEAST_EVIDENCE)
            share = claimed / (one + claimed)
            told = (pull + np.sqrt((one - one / crowd) * share) * jitter) / share
            evidence[k // LANES, row, 0, k % LANES] = told
            evidence[k // LANES, row, 1, k % LANES] = share / variance
        squared_errors[row] = max(squared_error, np.float32(0)) / (sharpness * sharpness)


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
    square: np.float32, linear: np.float32, power: float, noise: np.float32
) -> np.float32:
    """From the normal that best fits the density c^power · exp(linear · c − square · c² / 2)."""
    count = np.float32(power)
    mode = (linear + np.sqrt(linear * linear + np.float32(4) * square * count)) / (square + square)
    return np.float32(mode + noise / np.sqrt(square + count / (mode * mode)))
