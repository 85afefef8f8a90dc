"""Probabilistic matrix factorisation (Salakhutdinov and Mnih, 2007): r = μ + U_i·V_j."""

from dataclasses import replace

from app.configs.classic import PmfConfig
from app.data.dataset import Dataset
from trainer.rating.base import Fit
from trainer.rating.classic.selection import fit_linear
from trainer.run import Run


def fit(config: PmfConfig, data: Dataset, run: Run) -> Fit:
    found = fit_linear(config, data, run, center=config.center)
    # With unit noise variance and prior variances 1/λ, and up to a constant.
    curve = [{**point, "log_posterior": -point["objective"]} for point in found.curve]
    return replace(found, curve=curve)
