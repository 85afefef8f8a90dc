"""One epoch of stochastic gradient descent. Each step reads the last, so it runs on one core."""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.jit.compiled import inner, kernel
from app.jit.lanes import LANES, add, load, multiply, multiply_add, repeat, store
from app.rating.linalg import dot


class Moving(NamedTuple):
    """The users or the items. A penalty here is one rating's share of the row's."""

    factors: Floats  # padded to whole lanes
    factor_velocity: Floats
    factor_penalties: Floats
    biases: Floats
    bias_velocity: Floats
    bias_penalties: Floats


@kernel
def stochastic_epoch(
    sources: Ints,
    targets: Ints,
    values: Floats,
    users: Moving,
    items: Moving,
    biased: bool,
    rate: np.float32,
    momentum: np.float32,
) -> None:
    width = users.factors.shape[1]
    for entry in range(len(values)):
        user, item = sources[entry], targets[entry]
        error = values[entry] - dot(users.factors, user * width, items.factors, item * width, width)
        if biased:
            error -= users.biases[user] + items.biases[item]
            _move_bias(users, user, error, rate, momentum)
            _move_bias(items, item, error, rate, momentum)
        for k in range(0, width, LANES):
            # Both are read first, so that each moves by the other's old value.
            user_factors, item_factors = (
                load(users.factors, user * width + k),
                load(items.factors, item * width + k),
            )
            update = multiply(repeat(rate * error), item_factors)
            update = multiply_add(
                repeat(-rate * users.factor_penalties[user]), user_factors, update
            )
            update = multiply_add(
                repeat(momentum), load(users.factor_velocity, user * width + k), update
            )
            store(users.factor_velocity, user * width + k, update)
            store(users.factors, user * width + k, add(user_factors, update))
            update = multiply(repeat(rate * error), user_factors)
            update = multiply_add(
                repeat(-rate * items.factor_penalties[item]), item_factors, update
            )
            update = multiply_add(
                repeat(momentum), load(items.factor_velocity, item * width + k), update
            )
            store(items.factor_velocity, item * width + k, update)
            store(items.factors, item * width + k, add(item_factors, update))


@inner
def _move_bias(
    side: Moving, row: int, error: np.float32, rate: np.float32, momentum: np.float32
) -> None:
    update = rate * (error - side.bias_penalties[row] * side.biases[row])
    side.bias_velocity[row] = momentum * side.bias_velocity[row] + update
    side.biases[row] += side.bias_velocity[row]
