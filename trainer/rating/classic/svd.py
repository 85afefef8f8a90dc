"""Biased matrix factorisation (Koren, Bell and Volinsky, 2009): r = μ + m_i + w_j + U_i·V_j."""

from functools import partial

import numpy as np

from app.arrays import Csr
from app.configs.classic import SvdConfig
from app.data.dataset import Dataset
from trainer.rating.base import Fit
from trainer.rating.classic.ratings import Units, standard_units
from trainer.rating.classic.selection import fit_linear
from trainer.run import Run

USUAL_BIAS_VARIANCE = 0.15  # of standardised ratings; assumed until the data outweigh it
USUAL_WEIGHT = 20


def fit(config: SvdConfig, data: Dataset, run: Run) -> Fit:
    units, sides = standard_units(data), (data.by_user, data.by_item)
    variances = run.threads.each(partial(_bias_variance, units), sides)
    # The best penalty on a bias is the variance of the noise over that of the biases.
    noise = max(1 - sum(variances), 0.1)
    users, items = (
        noise / variance / (_mean_length(rows) if config.scale_by_count else 1)
        for variance, rows in zip(variances, sides, strict=True)
    )
    biases = config.user_bias_penalty or users, config.item_bias_penalty or items
    return fit_linear(config, data, run, center=True, biases=biases)


def _mean_length(rows: Csr) -> float:
    return float(len(rows.values) / np.count_nonzero(np.diff(rows.starts)))


def _bias_variance(units: Units, rows: Csr) -> float:
    """By the method of moments: the mean product of two ratings of one row."""
    starts, values = np.unique(rows.starts), units.of(rows.values)
    products = np.add.reduceat(values, starts[:-1]) ** 2 - np.add.reduceat(values**2, starts[:-1])
    counts = np.diff(starts)
    total = (products / counts).sum() + USUAL_BIAS_VARIANCE * USUAL_WEIGHT
    return float(np.clip(total / ((counts - 1).sum() + USUAL_WEIGHT), 0.01, 1))
