"""Small dense algebra on flat arrays whose rows are `width` floats, a whole number of lanes.

A system is a symmetric matrix held in its lower triangle. Index 0 is the target and the unknowns
follow, so the Gram matrix of rows [target, design] is the normal equations with their right side.
"""

from typing import cast

import numpy as np

from app.arrays import Floats
from app.jit.compiled import inner
from app.jit.lanes import (
    LANES,
    add,
    load,
    multiply,
    multiply_add,
    repeat,
    repeat_at,
    store,
    total,
)

START = cast(int, np.int64(0))  # numba would compile a callee anew for a Python literal
UNROLL = 4  # `add_gram` reads up to this many rows past its count, and they must be zero


@inner
def dot(left: Floats, left_at: int, right: Floats, right_at: int, width: int) -> np.float32:
    sums = repeat(0.0)
    for k in range(0, width, LANES):
        sums = multiply_add(load(left, left_at + k), load(right, right_at + k), sums)
    return total(sums)


@inner
def clear(array: Floats, start: int, stop: int) -> None:
    for at in range(start, stop, LANES):
        store(array, at, repeat(0.0))


@inner
def add_gram(system: Floats, rows: Floats, count: int, order: int, width: int) -> None:
    """Add rowsᵀ rows, in tiles of 8 × 8 sums that stay in registers."""
    tiled = (order + LANES // 2) // LANES * LANES  # a few lines left over are not worth a tile
    for top in range(0, tiled, LANES):
        for left in range(0, top + 1, LANES):
            corner = top * width + left
            s0, s1 = load(system, corner), load(system, corner + width)
            s2, s3 = load(system, corner + 2 * width), load(system, corner + 3 * width)
            s4, s5 = load(system, corner + 4 * width), load(system, corner + 5 * width)
            s6, s7 = load(system, corner + 6 * width), load(system, corner + 7 * width)
            at = top
            for _ in range(count):
                part = load(rows, at - top + left)
                s0 = multiply_add(repeat_at(rows, at), part, s0)
                s1 = multiply_add(repeat_at(rows, at + 1), part, s1)
                s2 = multiply_add(repeat_at(rows, at + 2), part, s2)
                s3 = multiply_add(repeat_at(rows, at + 3), part, s3)
                s4 = multiply_add(repeat_at(rows, at + 4), part, s4)
                s5 = multiply_add(repeat_at(rows, at + 5), part, s5)
                s6 = multiply_add(repeat_at(rows, at + 6), part, s6)
                s7 = multiply_add(repeat_at(rows, at + 7), part, s7)
                at += width
            for line, sums in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                store(system, corner + line * width, sums)
    for line in range(tiled, order):
        for left in range(0, line + 1, LANES):
            s0 = load(system, line * width + left)
            s1 = s2 = s3 = repeat(0.0)
            for entry in range(0, count, UNROLL):
                at, by = entry * width + line, entry * width + left
                s0 = multiply_add(repeat_at(rows, at), load(rows, by), s0)
                s1 = multiply_add(repeat_at(rows, at + width), load(rows, by + width), s1)
                s2 = multiply_add(repeat_at(rows, at + 2 * width), load(rows, by + 2 * width), s2)
                s3 = multiply_add(repeat_at(rows, at + 3 * width), load(rows, by + 3 * width), s3)
            store(system, line * width + left, add(add(s0, s1), add(s2, s3)))


@inner
def solve_system(
    system: Floats, order: int, width: int, floor: float, noise: Floats, answer: Floats
) -> None:
    """Factor as Lᵀ D L, then solve into answer[1:order].

    Standard normal `noise` makes the answer a draw with the matrix as its precision. `system[0]`
    is left holding the least value of the quadratic form. Under a very weak prior, rounding would
    take a pivot below zero, so none gets less than the share `floor` of its diagonal entry.
    """
    for pivot in range(1, order):
        answer[pivot] = floor * system[pivot * width + pivot]
    for pivot in range(order - 1, 0, -1):
        source = pivot * width
        system[source + pivot] = max(system[source + pivot], answer[pivot])
        factor = repeat(np.float32(-1) / system[source + pivot])
        for left in range(0, pivot, LANES):
            part = multiply(load(system, source + left), factor)
            at = left * width + left
            for line in range(left, pivot):
                store(
                    system,
                    at,
                    multiply_add(repeat_at(system, source + line), part, load(system, at)),
                )
                at += width
    answer[0] = -1
    for line in range(1, order):
        whole = (line - 1) // LANES * LANES
        known = dot(system, line * width, answer, START, whole)
        for k in range(whole, line):
            known += system[np.uint64(line * width + k)] * answer[np.uint64(k)]
        diagonal = system[line * width + line]
        answer[line] = (noise[line] * np.sqrt(diagonal) - known) * (np.float32(1) / diagonal)
