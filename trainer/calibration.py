"""Carry what held-out ratings teach about a model's errors over to its final fit."""

import math

import numpy as np

from app.engine.factors import FactorModel
from app.engine.predict import predict
from trainer.evaluation.splits import Holdout

COVERAGE = 0.9
FEWEST_RATINGS = 30  # with fewer, the normal percentile is the better guess


def calibrate(split_model: FactorModel, split: Holdout, final_model: FactorModel) -> FactorModel:
    """Stretch the intervals to hold 90% of the held-out ratings (split conformal prediction).

    `split_model` was fitted on `split.train`, and `final_model` alike on all ratings.
    """
    test = split.test
    if len(test.values) < FEWEST_RATINGS:
        return final_model
    predicted = predict(split_model, split.train.graph, test.sources, test.targets)
    if not predicted.spreads.all():  # every rating trained on was the same
        return final_model
    misses = np.abs(predicted.ratings - test.values) / predicted.spreads
    place = math.ceil(COVERAGE * (len(misses) + 1)) - 1
    return final_model._replace(interval_reach=float(np.partition(misses, place)[place]))
