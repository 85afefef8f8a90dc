"""Run by a Python that has implicit. `benchmarks/als.py` writes its input and reads its lists."""

import json
import sys
from pathlib import Path

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

folder, (length, settings) = Path(sys.argv[1]), json.loads(sys.argv[2])
threadpool_limits(1, "blas")  # as implicit asks, since it has threads of its own


def weighted(name: str, unliked_weight: float) -> sparse.csr_matrix:
    matrix = sparse.csr_matrix(sparse.load_npz(folder / f"{name}.npz"))
    matrix.data = np.array([0, 1, unliked_weight], np.float32)[matrix.data]
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape)  # int32


lists = []
for factors, penalty, confidence, unliked_weight in settings:
    model = AlternatingLeastSquares(factors, penalty, confidence, random_state=0)
    model.fit(weighted("past", unliked_weight), show_progress=False)
    histories = weighted("histories", unliked_weight)
    asked = np.arange(histories.shape[0])
    lists.append(model.recommend(asked, histories, length, recalculate_user=True)[0])
np.save(folder / "lists.npy", lists)
