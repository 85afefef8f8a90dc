"""Groups of users with like tastes, and what each likes: what a linear model of taste misses."""

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.vq import vq

from app.arrays import Floats
from app.jit.compiled import kernel
from app.recommend.taste import find_groups
from app.recommend.workspace import GROUP_LIMIT

FEWEST_MEMBERS = 5  # so that no centre is one person's taste, which erasure would have to find
ROUNDS = 4
PENALTY = 0.3


def fit_groups(tastes: Floats, likes: sparse.csr_array) -> tuple[Floats, Floats]:
    """[group] its centre, by k-means; and [item, group] a regression of likes on closeness."""
    directions = _unit_rows(tastes[tastes.any(axis=1)])
    centres = np.random.default_rng(0).permutation(directions)[:GROUP_LIMIT]
    for _ in range(ROUNDS):
        if len(centres):
            members = vq(directions, centres)[0] == np.arange(len(centres))[:, None]
            centres = _unit_rows(members[members.sum(axis=1) >= FEWEST_MEMBERS] @ directions)
    closeness = np.empty((len(tastes), len(centres)), np.float32)
    _find_all_groups(centres, tastes, closeness)
    gram = closeness.T @ closeness.astype(np.float64) + PENALTY * np.eye(len(centres))
    weights = linalg.solve(gram, (likes.T @ closeness).T, assume_a="pos")
    return centres, np.ascontiguousarray(weights.T, np.float32)


def _unit_rows(vectors: Floats) -> Floats:
    units: Floats = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-12))
    return units


@kernel
def _find_all_groups(centres: Floats, tastes: Floats, closeness: Floats) -> None:
    for user in range(len(tastes)):
        find_groups(centres, tastes[user], closeness[user])
