"""One Gibbs sweep over feature weights. Columns are independent, so a call takes one strip of 8."""

import numpy as np
from numpy.typing import NDArray

from app.arrays import Doubles, Floats, Ints, Longs
from app.compiled import kernel
from trainer.kernels.dense import START
from trainer.kernels.lanes import LANES, load, multiply, multiply_add, repeat, store
from trainer.kernels.normals import fill_normal


@kernel
def draw_weights(
    starts: Longs,
    members: Ints,
    shares: Floats,
    group_starts: Longs,
    variances: Floats,
    quantiles: Floats,
    seed: NDArray[np.uint64],
    evidence: Floats,
    weights: Floats,
    means: Floats,
    moments: Doubles,
) -> None:
    """Regress the rows' pulls on their features, and leave the residuals in their place.

    Per group, `moments` gains the data's share in each weight and its squared conditional mean.
    """
    curvatures, slopes = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    noise, retreats = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    state = seed[0]
    for group in range(len(variances)):
        for feature in range(group_starts[group], group_starts[group + 1]):
            first, last = np.uint64(starts[feature]), np.uint64(starts[feature + 1])
            if first == last:
                continue
            curvature = slope = repeat(0.0)
            for entry in range(first, last):
                at, share = members[entry] * 2 * LANES, repeat(shares[entry])
                weighted = multiply(share, load(evidence, at + LANES))
                curvature = multiply_add(weighted, share, curvature)
                slope = multiply_add(weighted, load(evidence, at), slope)
            store(curvatures, START, curvature)
            store(slopes, START, slope)

            state = fill_normal(noise, len(noise), state, quantiles)
            for k in range(LANES):
                variance, old = variances[group, k], weights[feature, k]
                posterior = variance / (np.float32(1) + curvatures[k] * variance)
                mean = posterior * (slopes[k] + curvatures[k] * old)
                drawn = mean + np.sqrt(posterior) * noise[k]
                weights[feature, k], means[feature, k], retreats[k] = drawn, mean, old - drawn
                moments[0, group, k] += curvatures[k] * posterior
                moments[1, group, k] += mean * mean

            retreat = load(retreats, START)
            for entry in range(first, last):
                at = members[entry] * 2 * LANES
                store(
                    evidence, at, multiply_add(repeat(shares[entry]), retreat, load(evidence, at))
                )
