"""Groups of users with like tastes, and what each likes: what a linear model of taste misses."""

import numpy as np
from scipy import linalg, sparse

from app.arrays import Floats
from app.recommend.config import CONFIG
from app.recommend.retrieval.index import unit_rows

FEWEST_MEMBERS = 5  # so that no centre is one person's taste, which erasure would have to find
ROUNDS = 4
PENALTY = 0.3


def fit_groups(tastes: Floats, likes: sparse.csr_array) -> tuple[Floats, Floats]:
    """[group] its centre, by k-means; and [item, group] a regression of likes on closeness."""
    directions = unit_rows(tastes)
    centres = np.random.default_rng(0).permutation(directions)[: CONFIG.groups]
    for _ in range(ROUNDS):
        if len(centres):
            members = (directions @ centres.T).argmax(axis=1) == np.arange(len(centres))[:, None]
            centres = unit_rows(members[members.sum(axis=1) >= FEWEST_MEMBERS] @ directions)
    closeness = np.exp(np.float32(CONFIG.group_sharpness) * (directions @ centres.T - 1))
    gram = closeness.T @ closeness.astype(np.float64) + PENALTY * np.eye(len(centres))
    weights = linalg.solve(gram, (likes.T @ closeness).T, assume_a="pos")
    return centres, np.ascontiguousarray(weights.T, np.float32)
