"""Lists by implicit's ALS, which solves each user anew from all that they have met by then."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from app.arrays import Ints
from app.data.dataset import Actions, joined_actions
from app.data.likes import LIKE
from trainer.evaluation.replay import ListSplit

# Factors, penalty, confidence, and the weight of a rating that is not a like
DENSE_SETTINGS = (
    (64, 40, 5, 1),
    (64, 40, 5, 0.3),
    (128, 60, 5, 0.3),
    (16, 20, 3, 0.3),
    (128, 60, 20, 1),
)
SPARSE_SETTINGS = ((128, 250, 60, 1), (128, 250, 60, 0.3), (128, 60, 20, 1))
SPARSE_BELOW = 0.001
LIKED, OTHER = 1, 2  # as entries of a matrix


def als_lists(split: ListSplit, fallback: Ints, python: Path) -> list[Ints]:
    """For each of a few settings. ALS has nothing for a newcomer, who gets the fallback's list."""
    data, probes = split.train, split.probes
    past = _matrix(data.actions)
    everything = _matrix(joined_actions(data.actions, split.wanted))
    met = [split.met_before(probe) for probe in range(len(probes.users))]
    lengths, items = np.array([*map(len, met)]), np.concatenate(met)
    asked = np.arange(len(met)).repeat(lengths)
    histories = sparse.csr_array((everything[probes.users[asked], items], (asked, items)))
    histories.resize(len(met), past.shape[1])
    is_sparse = past.nnz < SPARSE_BELOW * data.user_count * data.item_count
    request = json.dumps([fallback.shape[1], SPARSE_SETTINGS if is_sparse else DENSE_SETTINGS])
    with TemporaryDirectory() as folder:
        sparse.save_npz(Path(folder, "past.npz"), past)
        sparse.save_npz(Path(folder, "histories.npz"), histories)
        script = Path(__file__).parent / "peers" / "als.py"
        subprocess.run([python, script, folder, request], check=True)
        found = np.load(Path(folder, "lists.npy"))
    is_known = histories @ (past.sum(axis=0) > 0) > 0
    return list(np.where(is_known[:, None], found, fallback))


def _matrix(actions: Actions) -> sparse.csr_array:
    return sparse.csr_array(
        (np.where(actions.values >= LIKE, LIKED, OTHER), (actions.users, actions.items))
    )
