"""The rating models, by name. Each is a function `fit(config, data, run) -> Fit`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from app.configs.base import ModelConfig
from app.data.dataset import Dataset
from app.errors import TrainingError
from trainer.rating import hybrid
from trainer.rating.base import Fit
from trainer.rating.classic import baselines, bpmf, cbpmf, cpmf, pmf, svd, trust_pmf
from trainer.rating.curve import DivergedError
from trainer.run import Run

MODELS: dict[str, Callable[[Any, Dataset, Run], Fit]] = {
    "hybrid": hybrid.fit,
    "svd": svd.fit,
    "pmf": pmf.fit,
    "cpmf": cpmf.fit,
    "bpmf": bpmf.fit,
    "cbpmf": cbpmf.fit,
    "trust_pmf": trust_pmf.fit,
    "uniform": baselines.fit_uniform,
    "global_mean": baselines.fit_global_mean,
    "mean_of_means": baselines.fit_mean_of_means,
}


def fit_model(name: str, config: ModelConfig, data: Dataset, run: Run) -> Fit:
    if not len(data.ratings.values):
        raise TrainingError("There are no ratings to train on. Import or post some first.")
    run.threads.each(partial(getattr, data), ("by_user", "by_item"))  # two sorts, side by side
    # Blocks already fill the cores, and threaded BLAS would make the bits depend on their number.
    with threadpool_limits(1, "blas"), np.errstate(over="ignore", invalid="ignore"):
        try:
            fit = MODELS[name](config, data, run)
        except np.linalg.LinAlgError as error:
            raise DivergedError from error
    if not all(np.isfinite(side.vectors).all() for side in (fit.model.users, fit.model.items)):
        raise DivergedError
    run.report(1.0)
    return fit
