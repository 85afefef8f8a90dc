"""The Gaussian-Wishart hyperprior of the Bayesian models, with μ₀ = 0 and ν₀ = D."""

from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats


class Gaussian(NamedTuple):
    mean: Doubles
    precision: Doubles


def isotropic(size: int, precision: float) -> Gaussian:
    return Gaussian(np.zeros(size), precision * np.eye(size))


def draw_gaussian(
    vectors: Floats, scale: float, mean_strength: float, generator: np.random.Generator
) -> Gaussian:
    """Draw the Gaussian that the vectors came from, with W₀ = scale · I and β₀ = mean_strength."""
    count, size = vectors.shape
    average = np.full(count, 1 / count, np.float32) @ vectors
    centred = vectors - average
    strength = mean_strength + count
    inverse_scale = (
        np.eye(size) / scale
        + centred.T @ centred
        + mean_strength * count / strength * np.outer(average, average)
    )
    # Bartlett's decomposition.
    triangle = np.tril(generator.standard_normal((size, size)), -1)
    np.fill_diagonal(triangle, np.sqrt(generator.chisquare(size + count - np.arange(size))))
    root = np.linalg.solve(np.linalg.cholesky(inverse_scale).T, triangle)
    wobble = np.linalg.solve(root.T, generator.standard_normal(size)) / np.sqrt(strength)
    return Gaussian(count / strength * average + wobble, root @ root.T)
