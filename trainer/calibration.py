"""Carry what held-out ratings teach about a model's errors over to its final fit."""

import numpy as np

from app.engine.factors import FactorModel
from app.engine.predict import predict
from trainer.evaluation.splits import Holdout

FEWEST_RATINGS = 30


def calibrate(split_model: FactorModel, split: Holdout, final_model: FactorModel) -> FactorModel:
    """`split_model` was fitted on `split.train`, and `final_model` alike on all ratings."""
    test = split.test
    if len(test.values) < FEWEST_RATINGS:
        return final_model
    predicted = predict(split_model, split.train.graph, test.sources, test.targets)
    return final_model._replace(
        error_variance=float(np.mean((predicted.ratings - test.values) ** 2))
    )
