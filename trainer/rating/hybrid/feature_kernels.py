"""One Gibbs sweep over feature weights. Columns are independent, so a call takes one strip of 8."""

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints, Longs
from app.jit.compiled import kernel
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
from app.rating.linalg import START
from trainer.rating.normals import fill_normal


@kernel
def draw_weights(
    starts: Longs,
    members: Ints,
    shares: Floats,
    group_starts: Longs,
    row_precisions: Floats,
    deviations: Floats,
    couplings: Floats,
    sources: Floats,
    quantiles: Floats,
    seed: NDArray[np.uint64],
    noise: Floats,
    evidence: Floats,
    weights: Floats,
    totals: Floats,
    moments: Floats,
) -> None:
    """Regress the rows' evidence on their features, and leave the residuals in its place.

    A weight's prior mean is its group's coupling times its source. `totals` gains its conditional
    mean. Per group, `moments` gets the sums of the data's share and of the squared shift from the
    prior, then the slope and the curvature of the coupling.
    """
    state, row_precision = seed[0], load(row_precisions, START)
    for group in range(len(deviations)):
        prior_deviation = load(deviations, group * LANES)
        coupling = load(couplings, group * LANES)
        determined = squares = coupling_slope = coupling_curvature = repeat(0.0)
        for feature in range(group_starts[group], group_starts[group + 1]):
            first, last = np.uint64(starts[feature]), np.uint64(starts[feature + 1])
            curvature = slope = repeat(0.0)
            for entry in range(first, last):
                at, share = members[entry] * 2 * LANES, repeat(shares[entry])
                later = members[min(entry + np.uint64(LOOK_AHEAD), np.uint64(len(members) - 1))]
                prefetch(evidence, later * 2 * LANES)
                weighted = multiply(share, load(evidence, at + LANES))
                curvature = multiply_add(weighted, share, curvature)
                slope = multiply_add(weighted, load(evidence, at), slope)
            curvature, slope = multiply(curvature, row_precision), multiply(slope, row_precision)

            old = load(weights, feature * LANES)
            ratio = multiply(curvature, multiply(prior_deviation, prior_deviation))
            deviation = multiply(prior_deviation, inverse_root(add(ratio, repeat(1.0))))
            posterior = multiply(deviation, deviation)
            source = load(sources, feature * LANES)
            prior_mean = multiply(coupling, source)
            excess = multiply_add(repeat(-1.0), prior_mean, old)
            shift = multiply(posterior, multiply_add(curvature, excess, slope))
            mean = add(prior_mean, shift)
            state = fill_normal(noise, len(noise), state, quantiles)
            drawn = multiply_add(deviation, load(noise, START), mean)
            store(weights, feature * LANES, drawn)
            store(totals, feature * LANES, add(mean, load(totals, feature * LANES)))
            learned = multiply(curvature, posterior)
            determined, squares = add(learned, determined), multiply_add(shift, shift, squares)
            coupling_slope = multiply_add(shift, source, coupling_slope)
            coupling_curvature = multiply_add(multiply(learned, source), source, coupling_curvature)

            change = multiply_add(repeat(-1.0), drawn, old)
            for entry in range(first, last):
                at, share = members[entry] * 2 * LANES, repeat(shares[entry])
                store(evidence, at, multiply_add(share, change, load(evidence, at)))
        for line, sums in enumerate((determined, squares, coupling_slope, coupling_curvature)):
            store(moments, (line * len(deviations) + group) * LANES, sums)


@kernel
def add_evidence(
    evidence: Floats, sign: float, first_column: int, prior_means: Floats, vectors: Floats
) -> None:
    """Move each prior mean by its evidence, and its vector as far as ratings do not hold it."""
    for row in range(len(vectors)):
        at = row * vectors.shape[1] + first_column
        shift = multiply(repeat(sign), load(evidence, 2 * row * LANES))
        prior_share = multiply_add(repeat(-1.0), load(evidence, (2 * row + 1) * LANES), repeat(1.0))
        store(prior_means, at, add(shift, load(prior_means, at)))
        store(vectors, at, multiply_add(shift, prior_share, load(vectors, at)))
