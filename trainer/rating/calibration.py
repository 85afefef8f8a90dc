"""Adjust a fitted model by what the engine that serves it makes of known ratings."""

import math

import numpy as np

from app.data.dataset import Dataset
from app.data.graph import RATED
from app.rating.factors import FactorModel
from app.rating.foldin import current_vectors, no_solved_items
from app.rating.predict import predict
from trainer.evaluation.splits import Holdout
from trainer.run import Run

COVERAGE = 0.9
FEWEST_RATINGS = 30  # with fewer, the normal percentile is the better guess
LEAST_SPREAD = 1e-6
BIAS_SAMPLE = 100_000
USERS_PER_TASK = 1024
TASKS_PER_REPORT = 32


def calibrate(split_model: FactorModel, split: Holdout, final_model: FactorModel) -> FactorModel:
    """Stretch the intervals to hold 90% of the held-out ratings (split conformal prediction).

    `split_model` was fitted on `split.train`, and `final_model` alike on all ratings.
    """
    test = split.test
    if len(test.values) < FEWEST_RATINGS or not split_model.deviation:
        return final_model
    predicted = predict(split_model, split.train.graph, test.sources, test.targets)
    spreads = np.maximum(predicted.spreads, LEAST_SPREAD * split_model.deviation)
    misses = np.abs(predicted.ratings - test.values) / spreads
    place = math.ceil(COVERAGE * (len(misses) + 1)) - 1
    return final_model._replace(interval_reach=float(np.partition(misses, place)[place]))


def unbiased(model: FactorModel, data: Dataset) -> FactorModel:
    """Shift an ordinal model's ratings so that their mean is that of the ratings trained on."""
    count = len(data.ratings.values)
    chosen = np.random.default_rng(0).choice(count, min(count, BIAS_SAMPLE), replace=False)
    sample = data.ratings.where(chosen)
    predicted = predict(model, data.graph, sample.sources, sample.targets)
    return model._replace(origin=model.origin + float(np.mean(sample.values - predicted.ratings)))


def anchored(model: FactorModel, data: Dataset, run: Run) -> FactorModel:
    """Make a live solve of each user's unchanged ratings give back the trained vector."""
    corrections = model.users.vectors.copy()

    # Without their digests, no user passes for trained.
    changed = model._replace(user_digests=model.user_digests * np.array([0, 0, 1], np.int64))
    users, solved = np.arange(data.user_count, dtype=np.int32), no_solved_items(model)

    def correct(first: int) -> None:
        own = users[first : first + USERS_PER_TASK]
        corrections[own] -= current_vectors(changed, data.graph, solved, RATED, own)

    tasks = range(0, data.user_count, USERS_PER_TASK)
    for at in range(0, len(tasks), TASKS_PER_REPORT):
        run.threads.each(correct, tasks[at : at + TASKS_PER_REPORT])
        run.report(1.0)  # so that the job can still be cancelled
    return model._replace(user_corrections=corrections)
