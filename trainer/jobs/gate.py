"""Keeps an automatic retrain from replacing a model that is clearly better."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from app.arrays import Doubles, Ints, Longs
from app.artifacts.format import Artifact
from app.data.community import dataset_of
from app.data.dataset import Coo, Dataset
from app.data.snapshot import Snapshot
from app.data.vocabulary import LiveVocabulary, Vocabulary
from app.rating.predict import predict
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
    """Judges on fresh ratings, and where those cannot tell, on each model's own held-out ones."""
    train, test = trained.split
    if not len(test.values):
        return None
    predicted = predict(trained.trial_model, train.graph, test.sources, test.targets)
    losses = (predicted.ratings - test.values) ** 2
    if not np.isfinite(losses).all():
        return "Not served: some of its predictions are not numbers."

    fresh, old_losses = _old_losses(old, snapshot, trained)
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


def _old_losses(old: Artifact, snapshot: Snapshot, trained: Trained) -> tuple[Longs, Doubles]:
    """Which test ratings the old model never saw, and its losses there given today's histories."""
    users, user_count = _old_rows(old.community.users, snapshot.user_ids)
    items, item_count = _old_rows(old.community.items, snapshot.item_ids)
    categories, category_count = _old_rows(old.community.categories, snapshot.category_names)
    train, test = trained.split
    seen = _pairs(dataset_of(old.community).ratings)
    fresh = np.flatnonzero(~np.isin(_pairs(_renumber(test, users, items)), seen))
    if len(fresh) < FEWEST_RATINGS:
        return fresh[:0], np.empty(0)

    in_old_rows = Dataset(
        train.scale,
        user_count,
        item_count,
        _renumber(train.ratings, users, items),
        _renumber(train.trust, users, users),
        categories=_renumber(train.categories, items, categories),
        category_count=category_count,
    )
    model = old.model._replace(low=trained.model.low, high=trained.model.high)
    unseen = test.where(fresh)
    predicted = predict(model, in_old_rows.graph, users[unseen.sources], items[unseen.targets])
    return fresh, (predicted.ratings - unseen.values) ** 2


def _standard_error(values: Doubles) -> float:
    return float(values.std() / np.sqrt(len(values)))


def _old_rows(old: Vocabulary, ids: list[str]) -> tuple[Ints, int]:
    names = LiveVocabulary(old)
    return np.array([names.add(id_) for id_ in ids], np.int32), len(names)


def _renumber(links: Coo, source_rows: Ints, target_rows: Ints) -> Coo:
    return Coo(source_rows[links.sources], target_rows[links.targets], links.values)


def _pairs(links: Coo) -> Longs:
    return links.sources.astype(np.int64) << 32 | links.targets
