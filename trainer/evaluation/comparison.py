"""Fit several models on the same splits, and score them through the engine that serves."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any, NamedTuple

from app.configs.base import ModelConfig
from app.data.dataset import Coo, Dataset, empty_coo
from app.errors import InvalidInputError
from app.recommend import untrained_ranker
from trainer.evaluation.lists import Figures, baseline_lists, list_metrics, served_lists
from trainer.evaluation.metrics import rating_metrics
from trainer.evaluation.replay import ListSplit, held_out_split, replay_split
from trainer.evaluation.splits import k_fold, random_split, time_cut
from trainer.pipeline import train
from trainer.ranking.site import undated_until
from trainer.rating import fit_model
from trainer.run import Run

LIST_LIMIT = 5000
COUNTS = ("count", "lists", "users", "cold_users")


class Candidate(NamedTuple):
    label: str
    model: str
    config: ModelConfig
    with_trust: bool = True


class Trial(NamedTuple):
    """Training sees `lists.train`."""

    lists: ListSplit
    ratings: Coo  # to test predictions on


class Judging(NamedTuple):
    order: str | None  # of the lists; None scores ratings only
    public_ratings: bool = False
    curves: bool = False


def can_replay(data: Dataset, share: float) -> bool:
    """Whether all of the newest actions have times that mean something."""
    times = data.actions.times
    return bool(times[int((1 - share) * len(times))] > max(undated_until(data.actions), times[0]))


def trials(data: Dataset, split: str, share: float, folds: int, seed: int) -> Iterator[Trial]:
    if split == "time":
        cut = time_cut(data.actions.times, share)
        yield Trial(replay_split(data, cut), data.ratings.where(data.rated.times > cut))
        return
    is_folded = split == "kfold"
    holdouts = k_fold(data, folds, seed) if is_folded else [random_split(data, share, seed)]
    for fold, holdout in enumerate(holdouts):
        lists = held_out_split(*holdout, 1 / folds if is_folded else share, seed + fold)
        yield Trial(lists, holdout.test)


def compare(
    candidates: Sequence[Candidate],
    trials: Iterable[Trial],
    trial_count: int,
    judging: Judging,
    run: Run,
) -> Figures:
    """Means over the trials."""
    scores: list[list[Figures]] = [[] for _ in candidates]
    baselines = []
    steps = trial_count * len(candidates)
    for number, (lists, ratings) in enumerate(trials):
        lists = lists.with_likes(LIST_LIMIT)
        _check_size(lists, ratings, judging.order)
        for at, candidate in enumerate(candidates):
            step = number * len(candidates) + at
            part = run.part(step / steps, (step + 1) / steps)
            scores[at].append(score(candidate, Trial(lists, ratings), judging, part))
        judging = judging._replace(curves=False)
        counted = baseline_lists(lists) if judging.order else {}
        baselines.append({name: list_metrics(lists, own) for name, own in counted.items()})
    return {
        "order": judging.order,
        "results": [_summary(*pair) for pair in zip(candidates, scores, strict=True)],
        "trending": None,
        "most_liked": None,
        **_combine(baselines),
    }


def score(candidate: Candidate, trial: Trial, judging: Judging, run: Run) -> Figures:
    (lists, test), (order, public_ratings, curves) = trial, judging
    if not candidate.with_trust:
        lists = lists._replace(train=replace(lists.train, trust=empty_coo()))
    data, started = lists.train, time.perf_counter()
    if order == "best":
        trained = train(candidate.model, candidate.config, data, run, public_ratings=public_ratings)
        model, ranker = trained.model, trained.ranker
        points, chosen = trained.report["curve"], trained.report["chosen"]
    else:
        watching = replace(run, watched=test if curves else None)
        fit = fit_model(candidate.model, candidate.config, data, watching)
        model, ranker, points, chosen = fit.model, untrained_ranker(), fit.curve, fit.chosen
    metrics = {"seconds": time.perf_counter() - started} | rating_metrics(data, test, model)
    if order != "best":
        del metrics["interval_coverage"]  # only a whole job calibrates the intervals
    if order is not None:
        rater = model if len(data.ratings.values) else None
        metrics |= list_metrics(lists, served_lists(ranker, rater, public_ratings, lists, order))
    return {"metrics": metrics, "chosen": chosen, "curve": points}


def _check_size(lists: ListSplit, ratings: Coo, order: str | None) -> None:
    if order == "best":
        if not len(lists.train.actions.users) or not len(lists.wanted.users):
            raise InvalidInputError("There are too few ratings or events to split in this way.")
    elif not len(lists.train.ratings.values) or not len(ratings.values):
        raise InvalidInputError("There are too few ratings to split in this way.")


def _summary(candidate: Candidate, scores: list[Figures]) -> Figures:
    errors = [one["metrics"]["rmse"] for one in scores]
    return {
        "label": candidate.label,
        "model": candidate.model,
        "params": candidate.config.model_dump(exclude_unset=True),
        "trust": candidate.with_trust,
        "metrics": _combine([one["metrics"] for one in scores]),
        "rmse_by_split": errors,
        "rmse_deviation": stdev(errors) if len(errors) > 1 and None not in errors else None,
        "chosen": scores[0]["chosen"],
        "curve": scores[0]["curve"],
    }


def _combine(values: list[Any], key: str = "") -> Any:
    """Average like-shaped figures; counts add up. Folds share their users, so errors average."""
    known = [value for value in values if value is not None]
    if not known or isinstance(known[0], str):
        return values[0]
    if isinstance(known[0], dict):
        return {name: _combine([value[name] for value in known], name) for name in known[0]}
    if isinstance(known[0], list):
        return [_combine(list(entries)) for entries in zip(*known, strict=True)]
    return sum(known) if key in COUNTS else fmean(known)
