"""Full-batch gradients of squared error, and the step that follows them.

Factor arrays here are padded with zero columns to a whole number of lanes. They stay zero.
"""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.jit.compiled import kernel
from app.jit.lanes import LANES, load, multiply, multiply_add, repeat, store
from app.rating.linalg import dot
from trainer.workers import Block, Shards


class Slope(NamedTuple):
    gradient: Floats
    curvature: Floats  # the diagonal of the Gauss-Newton matrix, or a bound on it


class Operand(NamedTuple):
    """One side of `activation = offset + partner's offset + factors · partner's factors`."""

    factors: Floats
    offsets: Floats  # one column


class Errors(NamedTuple):
    """Σ (value − link(activation))², and the slopes of half of it, times the precision."""

    total: float
    factors: Slope
    offsets: Slope


def row_errors(
    shards: Shards, own: Operand, partners: Operand, *, logistic: bool, precision: float = 1.0
) -> Errors:
    totals, *parts = zip(
        *shards.map(_block_errors, own, [partners, logistic, precision]), strict=True
    )
    arrays = [np.concatenate(part) for part in parts]
    return Errors(sum(totals), Slope(*arrays[:2]), Slope(*arrays[2:]))


def _block_errors(
    block: Block,
    factors: Floats,
    offsets: Floats,
    partners: Operand,
    logistic: bool,
    precision: float,
) -> tuple[float, Floats, Floats, Floats, Floats]:
    slopes = (
        np.zeros_like(factors),
        np.zeros_like(factors),
        np.zeros_like(offsets),
        np.zeros_like(offsets),
    )
    total = _accumulate(
        *block.rows, factors, offsets, *partners, logistic, np.float32(precision), *slopes
    )
    return total, *slopes


@kernel
def _accumulate(
    starts: Longs,
    columns: Ints,
    values: Floats,
    factors: Floats,
    offsets: Floats,
    partners: Floats,
    partner_offsets: Floats,
    logistic: bool,
    precision: np.float32,
    gradient: Floats,
    curvature: Floats,
    offset_gradient: Floats,
    offset_curvature: Floats,
) -> float:
    width, one = factors.shape[1], np.float32(1)
    # Three separate passes, so that the entries of each overlap in the processor.
    derivatives, second_derivatives = (
        np.empty(len(values), np.float32),
        np.empty(len(values), np.float32),
    )
    for row in range(len(factors)):
        for entry in range(starts[row], starts[row + 1]):
            partner = columns[np.uint64(entry)]
            derivatives[np.uint64(entry)] = (
                offsets[row, 0]
                + partner_offsets[np.uint64(partner), 0]
                + dot(factors, row * width, partners, partner * width, width)
            )
    total = 0.0
    for entry in range(len(values)):
        fitted = one / (one + np.exp(-derivatives[entry])) if logistic else derivatives[entry]
        slope = fitted * (one - fitted) if logistic else one
        error = fitted - values[entry]
        total += error * error
        derivatives[entry], second_derivatives[entry] = (
            precision * slope * error,
            precision * slope * slope,
        )
    for row in range(len(factors)):
        for k in range(0, width, LANES):
            first = second = repeat(0.0)
            derivative_sum = second_derivative_sum = np.float32(0)
            for entry in range(starts[row], starts[row + 1]):
                derivative, second_derivative = (
                    derivatives[np.uint64(entry)],
                    second_derivatives[np.uint64(entry)],
                )
                part = load(partners, columns[np.uint64(entry)] * width + k)
                first = multiply_add(repeat(derivative), part, first)
                second = multiply_add(repeat(second_derivative), multiply(part, part), second)
                derivative_sum, second_derivative_sum = (
                    derivative_sum + derivative,
                    second_derivative_sum + second_derivative,
                )
            store(gradient, row * width + k, first)
            store(curvature, row * width + k, second)
            offset_gradient[row, 0], offset_curvature[row, 0] = (
                derivative_sum,
                second_derivative_sum,
            )
    return total


@kernel
def take_step(
    values: Floats,
    velocity: Floats,
    gradient: Floats,
    curvature: Floats,
    penalties: Floats,
    rate: np.float32,
    momentum: np.float32,
    is_scaled: bool,
    moved: Floats,
) -> float:
    """Update the velocity, write values + velocity to `moved`, and return Σ penalty · moved²."""
    total = 0.0
    for row in range(len(values)):
        penalty, squares = penalties[row], np.float32(0)
        for k in range(values.shape[1]):
            descent = gradient[row, k] + penalty * values[row, k]
            if is_scaled:
                descent /= curvature[row, k] + penalty
            velocity[row, k] = momentum * velocity[row, k] - rate * descent
            value = values[row, k] + velocity[row, k]
            moved[row, k] = value
            squares += value * value
        total += penalty * squares
    return total
