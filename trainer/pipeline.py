"""From data to what is served: a trial fit to measure and learn from, then the real one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.configs.base import ModelConfig
from app.data.dataset import Dataset
from app.rating.factors import FactorModel
from app.recommend import Query, Ranker, recommend
from trainer.evaluation.metrics import LIST_LENGTH, list_metrics, most_liked, rating_metrics
from trainer.evaluation.splits import Holdout, random_split
from trainer.ranking import learn_ranker, refit_ranker
from trainer.rating import fit_model
from trainer.rating.calibration import calibrate
from trainer.run import Run

HELD_OUT_SHARE = 0.1
# Lists and intervals are measured on users whose held-out ratings did not shape them.
JUDGE_SHARE = 0.15
JUDGE_LIMIT = 2000


@dataclass(frozen=True)
class Trained:
    model: FactorModel
    ranker: Ranker
    report: dict[str, Any]
    split: Holdout
    trial_model: FactorModel  # fitted on `split.train`, and never served


def train(
    name: str,
    config: ModelConfig,
    data: Dataset,
    run: Run,
    announce: Callable[[str], None] = lambda stage: None,
) -> Trained:
    def stage(title: str, start: float, end: float) -> Run:
        announce(title)
        run.report(start)
        return run.part(start, end)

    split = random_split(data, HELD_OUT_SHARE, config.seed)
    watched = split.test if len(split.test.values) else None
    trial = fit_model(
        name, config, split.train, replace(stage("Trial fit", 0, 0.3), watched=watched)
    )

    users = np.random.default_rng(config.seed).permutation(np.unique(split.test.sources))
    judging = np.isin(split.test.sources, users[: min(int(JUDGE_SHARE * len(users)), JUDGE_LIMIT)])
    teaching = Holdout(split.train, split.test.where(~judging))
    ranker = learn_ranker(teaching, trial.model, stage("Learning to rank", 0.3, 0.55))

    stage("Measuring", 0.55, 0.6)
    judged = Holdout(split.train, split.test.where(judging))
    metrics = rating_metrics(*split, trial.model) | _list_metrics(judged, trial.model, ranker)
    calibrated = calibrate(trial.model, teaching, trial.model)
    metrics["interval_coverage"] = rating_metrics(*judged, calibrated)["interval_coverage"]

    final = fit_model(name, config, data, stage("Fitting on all ratings", 0.6, 0.9))
    model = calibrate(trial.model, split, final.model)
    ranker = refit_ranker(ranker, data, model, stage("Ranking on all ratings", 0.9, 1))
    report = {
        "metrics": metrics,
        "curve": trial.curve,
        "chosen": final.chosen,
        "trained_on": {
            "users": data.user_count,
            "items": data.item_count,
            "ratings": len(data.ratings.values),
            "edges": len(data.trust.values),
        },
    }
    return Trained(model, ranker, report, split, trial.model)


def _list_metrics(split: Holdout, model: FactorModel, ranker: Ranker) -> dict[str, Any]:
    graph, query = split.train.graph, Query(LIST_LENGTH)
    ours = list_metrics(*split, lambda user: recommend(ranker, model, graph, user, query).items)
    return ours | {"most_liked_ndcg": list_metrics(*split, most_liked(split.train))["ndcg"]}
