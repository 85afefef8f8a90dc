"""The compiled loop behind `solve.py`. Vectors are laid out as in `dense.py`."""

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints, Longs
from app.compiled import kernel
from trainer.kernels.dense import START, UNROLL, add_gram, clear, dot, solve_system
from trainer.kernels.lanes import LANES, inverse_root, load, multiply, multiply_add, repeat, store
from trainer.kernels.normals import fill_normal

GATHERED_FLOATS = 4096  # partners are copied side by side, as many as stay in the nearest cache


@kernel
def solve_whitened(
    starts: Longs,
    columns: Ints,
    values: Floats,
    weights: Floats,
    partners: Floats,
    per_rating: Floats,
    noise_precision: np.float32,
    order: int,
    quantiles: Floats,
    seed: NDArray[np.uint64],
    vectors: Floats,
    errors: Floats,
) -> None:
    """Replace each row's prior mean in `vectors` by its answer: a draw if there are quantiles."""
    width = len(per_rating)
    batch = max(GATHERED_FLOATS // width, width)
    gathered = np.empty((batch + UNROLL) * width, np.float32)
    system = np.empty(width * width, np.float32)
    noise, silence = np.empty(2 * width + LANES, np.float32), np.empty(width, np.float32)
    answer, spreads = np.empty(width, np.float32), np.empty(width, np.float32)
    clear(noise, START, len(noise))
    clear(silence, START, width)
    root, state = np.sqrt(noise_precision), seed[0]

    for row in range(len(errors)):
        first, last, own = starts[row], starts[row + 1], row * width
        count = last - first
        is_short = 3 * count < 2 * order
        if len(quantiles):
            state = fill_normal(noise, order + count * is_short, state, quantiles)
        clear(system, START, (count + 1 if is_short else width) * width)

        for start in range(first, last, batch):
            taken = min(batch, last - start)
            for place in range(taken):
                entry = np.uint64(start + place)
                source, at = columns[entry] * width, place * width
                scale = root * np.sqrt(weights[entry]) if len(weights) else root
                for k in range(0, width, LANES):
                    store(gathered, at + k, multiply(repeat(scale), load(partners, source + k)))
                gathered[np.uint64(at)] = scale * (values[entry] - partners[np.uint64(source)])
            if not is_short:
                clear(gathered, taken * width, (taken + UNROLL - 1) * width)
                add_gram(system, gathered, taken, order, width)

        if is_short:
            # Fewer ratings than unknowns: start from the prior, and solve for one coefficient a
            # rating. To draw, perturb the start and the targets by their own noise.
            for k in range(0, width, LANES):
                spread = inverse_root(
                    multiply_add(repeat(np.float32(count)), load(per_rating, k), repeat(1.0))
                )
                store(spreads, k, spread)
                store(
                    vectors, own + k, multiply_add(spread, load(noise, k), load(vectors, own + k))
                )
            for place in range(count):
                at, line = place * width, (place + 1) * width
                target, gathered[at] = gathered[at], 0
                system[line] = (
                    target - dot(gathered, at, vectors, own, width) - noise[order + place]
                )
                for k in range(0, width, LANES):
                    store(gathered, at + k, multiply(load(gathered, at + k), load(spreads, k)))
                for other in range(place + 1):
                    system[np.uint64(line + other + 1)] = dot(
                        gathered, at, gathered, other * width, width
                    )
                system[line + place + 1] += np.float32(1)
        else:
            for k in range(1, order):
                precision, mean = (
                    np.float32(1) + np.float32(count) * per_rating[k],
                    vectors[own + k],
                )
                system[k * width + k] += precision
                system[k * width] += precision * mean
                system[0] += precision * mean * mean

        solve_system(
            system, count + 1 if is_short else order, width, silence if is_short else noise, answer
        )

        error = np.float32(0)
        if is_short:
            for place in range(count):
                coefficient = answer[place + 1]
                residual = coefficient + noise[order + place]
                error += residual * residual
                for k in range(0, width, LANES):
                    pull = multiply(load(gathered, place * width + k), load(spreads, k))
                    store(
                        vectors,
                        own + k,
                        multiply_add(repeat(coefficient), pull, load(vectors, own + k)),
                    )
        else:
            # The form's value at the answer, less the prior's part of it, is the error.
            error = system[0]
            for k in range(1, order):
                moved = answer[k] - vectors[own + k]
                precision = np.float32(1) + np.float32(count) * per_rating[k]
                error += noise[k] * noise[k] - precision * moved * moved
                vectors[own + k] = answer[k]
        errors[row] = max(error, np.float32(0)) / noise_precision
