import numpy as np
from scipy import sparse

from app.recommend.taste import GROUP_SHARPNESS
from app.recommend.workspace import RANK
from trainer.ranking.groups import fit_groups


def test_groups_learn_what_no_linear_taste_can():
    """Opposite tastes share a favourite."""
    random = np.random.default_rng(0)
    kinds = np.arange(2000) % 4
    corners = np.concatenate([np.eye(2, RANK), -np.eye(2, RANK)])
    tastes = (corners[kinds] + random.normal(0, 0.01, (len(kinds), RANK))).astype(np.float32)
    likes = sparse.csr_array(np.eye(2, dtype=np.float32)[kinds % 2])

    centres, weights = fit_groups(tastes, likes)

    chances = np.exp(GROUP_SHARPNESS * (corners @ centres.T - 1)) @ weights.T
    np.testing.assert_allclose(chances, [[1, 0], [0, 1], [1, 0], [0, 1]], atol=0.1)


def test_no_centre_is_one_persons_taste():
    tastes = np.eye(RANK, dtype=np.float32)[[0] * 20 + [1]]

    centres, _ = fit_groups(tastes, sparse.csr_array(np.ones((len(tastes), 1), np.float32)))

    assert len(centres) == 1
    assert centres[0, 1] < 0.1
