"""Fit several models on the same splits, and score them through the engine that serves."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Flags
from app.configs.base import ModelConfig
from app.data.dataset import empty_coo
from app.errors import InvalidInputError
from app.recommend import untrained_ranker
from trainer.evaluation.lists import list_metrics, most_liked, served
from trainer.evaluation.metrics import rating_metrics
from trainer.evaluation.replay import ListSplit, held_out_split
from trainer.evaluation.splits import Holdout
from trainer.pipeline import train
from trainer.rating import fit_model
from trainer.run import Run

Figures = dict[str, Any]
RANKED_USERS = 5000
COUNTS = ("count", "users", "cold_users")


class Candidate(NamedTuple):
    label: str
    model: str
    config: ModelConfig
    with_trust: bool = True


def compare(
    candidates: Sequence[Candidate],
    splits: Iterable[Holdout],
    split_count: int,
    run: Run,
    *,
    order: str | None,
    curves: bool = False,
) -> Figures:
    """Means over the splits. `order` is that of the lists; None scores ratings only."""
    scores: list[list[Figures]] = [[] for _ in candidates]
    baseline = []
    steps = split_count * len(candidates)
    for number, split in enumerate(splits):
        if not len(split.test.values) or not len(split.train.ratings.values):
            raise InvalidInputError("There are too few ratings to split in this way.")
        for at, candidate in enumerate(candidates):
            step = number * len(candidates) + at
            part = run.part(step / steps, (step + 1) / steps)
            scores[at].append(score(candidate, split, part, order, curves and number == 0))
        if order is not None:
            baseline.append(list_metrics(_for_lists(split), most_liked()))
    return {
        "order": order,
        "results": [_summary(*pair) for pair in zip(candidates, scores, strict=True)],
        "most_liked": _combine(baseline) if baseline else None,
    }


def score(
    candidate: Candidate, split: Holdout, run: Run, order: str | None, curve: bool = False
) -> Figures:
    data = split.train if candidate.with_trust else replace(split.train, trust=empty_coo())
    started = time.perf_counter()
    if order == "best":
        trained = train(candidate.model, candidate.config, data, run)
        model, ranker = trained.model, trained.ranker
        points, chosen = trained.report["curve"], trained.report["chosen"]
    else:
        watching = replace(run, watched=split.test if curve else None)
        fit = fit_model(candidate.model, candidate.config, data, watching)
        model, ranker, points, chosen = fit.model, untrained_ranker(), fit.curve, fit.chosen
    metrics = {"seconds": time.perf_counter() - started} | rating_metrics(data, split.test, model)
    if order != "best":
        del metrics["interval_coverage"]  # only a whole job calibrates the intervals
    if order is not None:
        metrics |= list_metrics(
            _for_lists(Holdout(data, split.test)), served(ranker, model, False, order)
        )
    return {"metrics": metrics, "chosen": chosen, "curve": points}


def _for_lists(split: Holdout) -> ListSplit:
    lists = held_out_split(*split, event_share=0, seed=0)
    return lists.sampled(np.ones(len(lists.probes.users), np.bool_), RANKED_USERS)


def without_unseen_items(split: Holdout, catalogued: Flags) -> Holdout:
    """An item that only test ratings mention would be unknown to a service, so it is not listed."""
    train_set = split.train
    known = catalogued | (
        np.bincount(train_set.ratings.targets, minlength=train_set.item_count) > 0
    )
    listable = known if train_set.listable is None else known & train_set.listable
    return Holdout(replace(train_set, listable=listable), split.test)


def _summary(candidate: Candidate, scores: list[Figures]) -> Figures:
    errors = [one["metrics"]["rmse"] for one in scores]
    return {
        "label": candidate.label,
        "model": candidate.model,
        "params": candidate.config.model_dump(exclude_unset=True),
        "trust": candidate.with_trust,
        "metrics": _combine([one["metrics"] for one in scores]),
        "rmse_by_split": errors,
        "rmse_deviation": stdev(errors) if len(errors) > 1 else None,
        "chosen": scores[0]["chosen"],
        "curve": scores[0]["curve"],
    }


def _combine(values: list[Any], key: str = "") -> Any:
    """Average like-shaped figures; counts add up."""
    known = [value for value in values if value is not None]
    if not known or isinstance(known[0], str):
        return values[0]
    if isinstance(known[0], dict):
        return {name: _combine([value[name] for value in known], name) for name in known[0]}
    if isinstance(known[0], list):
        return [_combine(list(entries)) for entries in zip(*known, strict=True)]
    return sum(known) if key in COUNTS else fmean(known)
