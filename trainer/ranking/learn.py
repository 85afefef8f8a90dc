"""The two steps of a job: learn the blend on a split, then refit the tables on everything."""

from app.engine.dataset import Dataset
from app.engine.factors import FactorModel
from app.engine.ranking import Ranker, untrained_ranker
from trainer.evaluation.splits import Holdout
from trainer.run import Run


def learn_ranker(split: Holdout, split_model: FactorModel, run: Run) -> Ranker:
    return untrained_ranker()


def refit_ranker(learned: Ranker, data: Dataset, model: FactorModel, run: Run) -> Ranker:
    return learned
