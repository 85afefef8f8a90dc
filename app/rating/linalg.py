"""Small dense solves, shared by training and by live updates."""

import numpy as np

from app.arrays import Floats
from app.jit.compiled import kernel

# As a share of its diagonal entry. Under a very weak prior, rounding would take a pivot below zero.
SMALLEST_PIVOT = 1e-4


@kernel
def cholesky(matrix: Floats) -> None:
    """Overwrite the lower triangle with L, where matrix = L Lᵀ."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if i == j:
                matrix[i, i] = np.sqrt(max(total, SMALLEST_PIVOT * matrix[i, i]))
            else:
                matrix[i, j] = total / matrix[j, j]


@kernel
def solve_lower(lower: Floats, vector: Floats) -> None:
    """Overwrite the vector with L⁻¹ vector."""
    for i in range(len(vector)):
        total = vector[i]
        for k in range(i):
            total -= lower[i, k] * vector[k]
        vector[i] = total / lower[i, i]


@kernel
def solve_upper(lower: Floats, vector: Floats) -> None:
    """Overwrite the vector with L⁻ᵀ vector."""
    for i in range(len(vector) - 1, -1, -1):
        solved = vector[i] / lower[i, i]
        vector[i] = solved
        for k in range(i):
            vector[k] -= lower[i, k] * solved
