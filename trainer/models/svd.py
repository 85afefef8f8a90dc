"""Biased matrix factorisation (Koren, Bell and Volinsky, 2009): r = μ + m_i + w_j + U_i·V_j."""

import numpy as np

from app.arrays import Floats, Ints
from app.configs.classic import SvdConfig
from app.engine.dataset import Dataset
from trainer.models.base import Fit
from trainer.models.ratings import standard_units
from trainer.models.selection import fit_linear
from trainer.run import Run

USUAL_BIAS_VARIANCE = 0.15  # of standardised ratings; assumed until the data outweigh it
USUAL_WEIGHT = 20


def fit(config: SvdConfig, data: Dataset, run: Run) -> Fit:
    sources, targets, ratings = data.ratings
    values = standard_units(data).of(ratings)
    variances = _bias_variance(sources, values), _bias_variance(targets, values)
    # The best penalty on a bias is the variance of the noise over that of the biases.
    noise = max(1 - sum(variances), 0.1)
    users, items = (
        noise / variance * (len(np.unique(rows)) / len(rows) if config.scale_by_count else 1)
        for variance, rows in zip(variances, (sources, targets), strict=True)
    )
    biases = config.user_bias_penalty or users, config.item_bias_penalty or items
    return fit_linear(config, data, run, center=True, biases=biases)


def _bias_variance(rows: Ints, values: Floats) -> float:
    """By the method of moments: the mean product of two ratings of one row."""
    counts = np.bincount(rows)
    products = np.bincount(rows, values) ** 2 - np.bincount(rows, values**2)
    total = (products / np.maximum(counts, 1)).sum() + USUAL_BIAS_VARIANCE * USUAL_WEIGHT
    return float(np.clip(total / (np.maximum(counts - 1, 0).sum() + USUAL_WEIGHT), 0.01, 1))
