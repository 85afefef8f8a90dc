"""The sweep over W in constrained models, in time linear in the ratings."""

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.jit.compiled import kernel
from app.jit.lanes import LANES, load, multiply_add, repeat, store
from app.rating.linalg import START


@kernel
def sweep_weights(
    starts: Longs,
    raters: Ints,
    shares: Floats,
    residuals: Floats,
    weights: Floats,
    precisions: Floats,
    noise: Floats,
) -> None:
    """Redraw each item's row of weights in turn, keeping the users' residuals up to date.

    In these coordinates, a residual x − Σ share · weight is standard normal, and a row of weights
    has mean zero and the diagonal `precisions`. Without noise each row moves to its mode.
    """
    width = len(precisions)
    change = np.empty(LANES, np.float32)
    for item in range(len(weights)):
        entries = range(np.uint64(starts[item]), np.uint64(starts[item + 1]))
        evidence = np.float32(0)
        for entry in entries:
            evidence += shares[entry] * shares[entry]
        for k in range(0, width, LANES):
            gradient = repeat(0.0)
            for entry in entries:
                gradient = multiply_add(
                    repeat(shares[entry]), load(residuals, raters[entry] * width + k), gradient
                )
            store(change, START, gradient)
            for lane in range(LANES):
                old, precision = weights[item, k + lane], evidence + precisions[k + lane]
                new = (
                    change[lane] + evidence * old + noise[item, k + lane] * np.sqrt(precision)
                ) / precision
                weights[item, k + lane], change[lane] = new, old - new
            moved = load(change, START)
            for entry in entries:
                at = raters[entry] * width + k
                store(
                    residuals, at, multiply_add(repeat(shares[entry]), moved, load(residuals, at))
                )
