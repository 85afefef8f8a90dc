"""From data to what is served: trial fits to measure and learn from, then the real one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.configs.base import ModelConfig
from app.data.dataset import Dataset
from app.errors import TrainingError
from app.rating.factors import FactorModel, untrained_model
from app.recommend import Ranker
from trainer.evaluation.lists import judge_ranker
from trainer.evaluation.metrics import rating_metrics
from trainer.evaluation.splits import Holdout, random_split
from trainer.ranking.content import fit_rating_priors
from trainer.ranking.learn import HELD_OUT_SHARE, Lesson, learn_ranker, refit_ranker
from trainer.rating import fit_model
from trainer.rating.base import Fit
from trainer.rating.calibration import calibrate
from trainer.rating.credible import credible_part
from trainer.run import Run

JUDGE_SHARE = 0.15  # of users: intervals are measured on those whose ratings did not shape them


@dataclass(frozen=True)
class Trained:
    model: FactorModel
    ranker: Ranker
    report: dict[str, Any]
    split: Holdout
    trial_model: FactorModel  # fitted on `split.train`, and never served
    lesson: Lesson


def train(
    name: str,
    config: ModelConfig,
    data: Dataset,
    run: Run,
    announce: Callable[[str], None] = lambda stage: None,
    public_ratings: bool = False,
) -> Trained:
    def stage(title: str, start: float, end: float) -> Run:
        announce(title)
        run.report(start)
        return run.part(start, end)

    def fit(part: Dataset, step: Run) -> Fit:
        if not has_ratings:
            return Fit(untrained_model(data.scale, sum(data.scale) / 2))
        credible, allowance = credible_part(part.for_rating())
        found = fit_model(name, config, credible, step)
        # Ratings that were left out are no news either, or their items would be solved live.
        counts = np.bincount(part.ratings.targets, None, len(found.model.item_counts))
        model = found.model._replace(item_counts=counts.astype(np.int32))
        return replace(found, model=model._replace(newcomer_allowance=allowance))

    has_ratings = len(data.ratings.values) > 0
    if not has_ratings and not len(data.events.users):
        raise TrainingError(
            "There are no ratings or events to train on. Import or post some first."
        )
    split = random_split(data, HELD_OUT_SHARE, config.seed)
    trial_split = split._replace(train=split.train.for_rating())
    watched = split.test if len(split.test.values) else None
    trial = fit(trial_split.train, replace(stage("Trial fit", 0, 0.25), watched=watched))
    lesson = learn_ranker(
        data,
        (split, trial.model if has_ratings else None),
        lambda past, step: fit(past, step).model,
        public_ratings,
        stage("Learning to rank", 0.25, 0.6),
    )

    stage("Measuring", 0.6, 0.65)
    metrics = _rating_figures(trial_split, trial.model, config.seed)
    metrics |= judge_ranker(*lesson.teacher, lesson.judged)

    final = fit(data, stage("Fitting on all the data", 0.65, 0.9))
    model = calibrate(trial.model, trial_split, final.model)
    ranker = refit_ranker(lesson, data, stage("Ranking on all the data", 0.9, 1))
    content, model = fit_rating_priors(ranker.content, model, data, run)
    ranker = ranker._replace(content=content)
    report = {
        "metrics": metrics,
        "curve": trial.curve,
        "chosen": final.chosen,
        "trained_on": {
            "users": data.user_count,
            "items": data.item_count,
            "ratings": len(data.ratings.values),
            "events": len(data.events.users),
            "edges": len(data.trust.values),
        },
    }
    return Trained(model, ranker, report, trial_split, trial.model, lesson)


def _rating_figures(split: Holdout, model: FactorModel, seed: int) -> dict[str, Any]:
    train_set, test = split
    judging = (np.random.default_rng(seed).random(train_set.user_count) < JUDGE_SHARE)[test.sources]
    calibrated = calibrate(model, Holdout(train_set, test.where(~judging)), model)
    coverage = rating_metrics(train_set, test.where(judging), calibrated)["interval_coverage"]
    return rating_metrics(*split, model) | {"interval_coverage": coverage}
