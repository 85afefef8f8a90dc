"""The compiled loop behind `solve.py`. Vectors and systems are laid out as in `linalg.py`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Csr, Floats
from app.jit.compiled import inner, kernel
from app.jit.lanes import LANES, inverse_root, load, multiply, multiply_add, repeat, store
from app.rating.linalg import START, UNROLL, add_gram, clear, dot, solve_system
from trainer.rating.normals import fill_normal

GATHERED_FLOATS = 4096  # partners are copied side by side, as many as stay in the nearest cache
SMALLEST_PIVOT = 1e-6  # of its diagonal entry: below that, it is only rounding


class _Scratch(NamedTuple):
    gathered: Floats  # rows of [target, partner], times the root of the noise precision
    system: Floats
    noise: Floats  # for the unknowns, then for a short row's ratings
    no_noise: Floats
    answer: Floats
    spreads: Floats  # of the prior


@kernel
def solve_whitened(
    rows: Csr,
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
    scratch = _Scratch(
        np.empty((batch + UNROLL) * width, np.float32),
        np.empty(width * width, np.float32),
        np.empty(2 * width + LANES, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
    )
    clear(scratch.noise, START, len(scratch.noise))
    clear(scratch.no_noise, START, width)
    root, state = np.sqrt(noise_precision), seed[0]

    for row in range(len(errors)):
        first, last, own = rows.starts[row], rows.starts[row + 1], row * width
        count = last - first
        # With fewer ratings than unknowns, it is cheaper to solve for one coefficient a rating.
        is_short = 3 * count < 2 * order
        if len(quantiles):
            state = fill_normal(scratch.noise, order + count * is_short, state, quantiles)
        clear(scratch.system, START, (count + 1 if is_short else width) * width)
        for start in range(first, last, batch):
            taken = min(batch, last - start)
            _gather(scratch.gathered, rows, start, taken, partners, root, width)
            if not is_short:
                clear(scratch.gathered, taken * width, (taken + UNROLL - 1) * width)
                add_gram(scratch.system, scratch.gathered, taken, order, width)
        if is_short:
            error = _solve_short(scratch, per_rating, count, order, vectors, own)
        else:
            error = _solve_long(scratch, per_rating, count, order, vectors, own)
        errors[row] = max(error, np.float32(0)) / noise_precision


@inner
def _gather(
    gathered: Floats,
    rows: Csr,
    start: int,
    count: int,
    partners: Floats,
    root: np.float32,
    width: int,
) -> None:
    for index in range(count):
        entry = np.uint64(start + index)
        source, at = rows.columns[entry] * width, index * width
        for k in range(0, width, LANES):
            store(gathered, at + k, multiply(repeat(root), load(partners, source + k)))
        gathered[np.uint64(at)] = root * (rows.values[entry] - partners[np.uint64(source)])


@inner
def _solve_long(
    scratch: _Scratch, per_rating: Floats, count: int, order: int, vectors: Floats, own: int
) -> np.float32:
    """Add the prior to the normal equations, and solve them."""
    _, system, noise, _, answer, _ = scratch
    width = len(per_rating)
    for k in range(1, order):
        precision, mean = np.float32(1) + np.float32(count) * per_rating[k], vectors[own + k]
        system[k * width + k] += precision
        system[k * width] += precision * mean
        system[0] += precision * mean * mean
    solve_system(system, order, width, SMALLEST_PIVOT, noise, answer)
    # The form's value at the answer, less the prior's part of it, is the squared error.
    error: np.float32 = system[0]
    for k in range(1, order):
        moved = answer[k] - vectors[own + k]
        precision = np.float32(1) + np.float32(count) * per_rating[k]
        error += noise[k] * noise[k] - precision * moved * moved
        vectors[own + k] = answer[k]
    return error


@inner
def _solve_short(
    scratch: _Scratch, per_rating: Floats, count: int, order: int, vectors: Floats, own: int
) -> np.float32:
    """Move from the prior along the partners. To draw, perturb the start and the targets."""
    gathered, system, noise, no_noise, answer, spreads = scratch
    width = len(per_rating)
    for k in range(0, width, LANES):
        spread = inverse_root(
            multiply_add(repeat(np.float32(count)), load(per_rating, k), repeat(1.0))
        )
        store(spreads, k, spread)
        store(vectors, own + k, multiply_add(spread, load(noise, k), load(vectors, own + k)))
    for index in range(count):
        at, line = index * width, (index + 1) * width
        target, gathered[at] = gathered[at], 0
        system[line] = target - dot(gathered, at, vectors, own, width) - noise[order + index]
        for k in range(0, width, LANES):
            store(gathered, at + k, multiply(load(gathered, at + k), load(spreads, k)))
        for other in range(index + 1):
            system[np.uint64(line + other + 1)] = dot(gathered, at, gathered, other * width, width)
        system[line + index + 1] += np.float32(1)
    solve_system(system, count + 1, width, SMALLEST_PIVOT, no_noise, answer)
    error = np.float32(0)
    for index in range(count):
        coefficient = answer[index + 1]
        residual = coefficient + noise[order + index]
        error += residual * residual
        for k in range(0, width, LANES):
            direction = multiply(load(gathered, index * width + k), load(spreads, k))
            store(
                vectors,
                own + k,
                multiply_add(repeat(coefficient), direction, load(vectors, own + k)),
            )
    return error
