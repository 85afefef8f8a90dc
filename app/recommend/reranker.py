"""Scores candidates from their features, in log odds, with the network that a job learned."""

import numpy as np

from app.arrays import Floats
from app.data.vocabulary import pack_texts, unpack_texts
from app.jit.borrowing import small_step
from app.jit.lanes import (
    LANES,
    add,
    load,
    maximum,
    multiply,
    multiply_add,
    repeat,
    repeat_at,
    total,
)
from app.jit.pinning import pinned
from app.recommend.features.declared import COLUMNS, FEATURES
from app.recommend.ranker import Network

UNIT_BLOCK = 4 * LANES  # hidden units come in whole blocks


def for_todays_features(network: Network) -> Network:
    """A feature that the network never met has its prior weight."""
    linear = np.array([about.prior for about in FEATURES.values()], np.float32)
    hidden = np.zeros((len(FEATURES), len(network.outputs)), np.float32)
    for row, name in enumerate(unpack_texts(network.features)):
        if name in COLUMNS:
            linear[COLUMNS[name]], hidden[COLUMNS[name]] = network.linear[row], network.hidden[row]
    return network._replace(features=pack_texts([*FEATURES]), linear=linear, hidden=hidden)


@pinned
def rerank(network: Network, features: Floats, scores: Floats) -> None:
    """Takes two candidates at a time, so that each weight is loaded half as often."""
    hidden, width, last = network.hidden, features.shape[1], len(features) - 1
    for at in range(len(features)):
        score = np.float32(0)
        for column in range(width):
            score += features[at, column] * network.linear[column]
        scores[at] = score
    for first in range(0, len(network.outputs), UNIT_BLOCK):
        for at in range(0, len(features), 2):
            a = e = load(network.offsets, first)
            b = f = load(network.offsets, first + LANES)
            c = g = load(network.offsets, first + 2 * LANES)
            d = h = load(network.offsets, first + 3 * LANES)
            for column in range(width):
                one = repeat_at(features, at * width + column)
                other = repeat_at(features, min(at + 1, last) * width + column)
                offset = column * hidden.shape[1] + first
                weights = load(hidden, offset)
                a, e = multiply_add(one, weights, a), multiply_add(other, weights, e)
                weights = load(hidden, offset + LANES)
                b, f = multiply_add(one, weights, b), multiply_add(other, weights, f)
                weights = load(hidden, offset + 2 * LANES)
                c, g = multiply_add(one, weights, c), multiply_add(other, weights, g)
                weights = load(hidden, offset + 3 * LANES)
                d, h = multiply_add(one, weights, d), multiply_add(other, weights, h)
            scores[at] += _output(network.outputs[first:], a, b, c, d)
            if at < last:
                scores[at + 1] += _output(network.outputs[first:], e, f, g, h)


@small_step
def _output(outputs: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> np.float32:
    sums = repeat(0.0)
    for part, units in enumerate((a, b, c, d)):
        sums = add(sums, multiply(maximum(units, repeat(0.0)), load(outputs, part * LANES)))
    return total(sums)
