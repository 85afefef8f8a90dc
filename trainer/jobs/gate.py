"""Keeps an automatic retrain from replacing a model that is clearly better."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from app.arrays import Doubles, Longs
from app.artifacts.format import Artifact
from app.data.dataset import are_among, no_actions, stored_entries
from app.data.graph import RATED
from app.data.snapshot import Snapshot
from app.rating.predict import predict
from trainer.jobs.list_gate import refusal_by_lists
from trainer.jobs.old_rows import OldRows, old_rows
from trainer.pipeline import Trained

FEWEST_RATINGS = 30
TOLERATED_LOSS = 1.03  # of RMSE; the trial fit has a tenth less data than the model to serve
STANDARD_ERRORS = 3
COMPARABLE_SIZE = 0.8  # past this, two models' own held-out figures describe different data


def refusal(
    old: Artifact,
    old_version: int,
    old_report: Mapping[str, Any],
    snapshot: Snapshot,
    trained: Trained,
) -> str | None:
    rows = old_rows(old.community, snapshot)
    return _refusal_by_ratings(old, old_version, old_report, rows, trained) or refusal_by_lists(
        old, old_version, old_report, rows, trained
    )


def _refusal_by_ratings(
    old: Artifact, old_version: int, old_report: Mapping[str, Any], rows: OldRows, trained: Trained
) -> str | None:
    """Judges on fresh ratings, and where those cannot tell, on each model's own held-out ones."""
    train, test = trained.split
    if not len(test.values):
        return None
    predicted = predict(trained.trial_model, train.graph, test.sources, test.targets)
    losses = (predicted.ratings - test.values) ** 2
    if not np.isfinite(losses).all():
        return "Not served: some of its predictions are not numbers."

    fresh, old_losses = _old_losses(old, rows, trained)
    if len(fresh) >= FEWEST_RATINGS:
        old_rmse, new_rmse = np.sqrt(old_losses.mean()), np.sqrt(losses[fresh].mean())
        if new_rmse <= TOLERATED_LOSS * old_rmse:
            return None
        worse_by = losses[fresh] - old_losses
        if worse_by.mean() > STANDARD_ERRORS * _standard_error(worse_by):
            return (
                f"Not served: RMSE {new_rmse:.4f} against {old_rmse:.4f} for model {old_version}, "
                f"on {len(fresh):,} recent ratings that neither was trained on."
            )
    return _refusal_by_reports(old_version, old_report, trained.report, losses)


def _refusal_by_reports(
    old_version: int, old: Mapping[str, Any], new: Mapping[str, Any], losses: Doubles
) -> str | None:
    sizes = old["trained_on"]["ratings"], new["trained_on"]["ratings"]
    before, after = old["metrics"], new["metrics"]
    if min(sizes) < COMPARABLE_SIZE * max(sizes) or not before["mean_rmse"]:
        return None
    if len(losses) < FEWEST_RATINGS:
        return None
    # Relative to predicting the mean, which allows for a harder sample or another scale.
    expected = before["rmse"] / before["mean_rmse"] * after["mean_rmse"]
    chance = STANDARD_ERRORS * np.sqrt(2) * _standard_error(losses)  # two samples, not one
    if after["rmse"] <= TOLERATED_LOSS * expected or losses.mean() - expected**2 <= chance:
        return None
    return (
        f"Not served: RMSE {after['rmse']:.4f} on {len(losses):,} held-out ratings, where model "
        f"{old_version} reached the equivalent of {expected:.4f} on much the same data."
    )


def _old_losses(old: Artifact, rows: OldRows, trained: Trained) -> tuple[Longs, Doubles]:
    """Which test ratings the old model never saw, and its losses there given today's histories."""
    train, test = trained.split
    users, items = rows.users[test.sources], rows.items[test.targets]
    seen = stored_entries(old.community.graph, RATED)
    fresh = np.flatnonzero(~are_among(users, items, seen))
    if len(fresh) < FEWEST_RATINGS:
        return fresh[:0], np.empty(0)
    graph = rows.dataset(replace(train, events=no_actions())).graph
    model = old.model._replace(low=trained.model.low, high=trained.model.high)
    predicted = predict(model, graph, users[fresh], items[fresh])
    return fresh, (predicted.ratings - test.values[fresh]) ** 2


def _standard_error(values: Doubles) -> float:
    return float(values.std() / np.sqrt(len(values)))
