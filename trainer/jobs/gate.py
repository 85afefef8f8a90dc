"""Keeps an automatic retrain from replacing a model that is clearly better."""

import numpy as np

from app.arrays import Ints, Longs
from app.artifacts.format import Artifact
from app.data.community import dataset_of
from app.data.dataset import Coo, Dataset
from app.data.snapshot import Snapshot
from app.data.vocabulary import LiveVocabulary, Vocabulary
from app.rating.predict import predict
from trainer.pipeline import Trained

FEWEST_RATINGS = 30
TOLERATED_LOSS = (
    1.03  # of RMSE; the trial fit has a tenth less data than the model that would serve
)
STANDARD_ERRORS = 3


def refusal(old: Artifact, old_version: int, snapshot: Snapshot, trained: Trained) -> str | None:
    """Both are scored on ratings that neither trained on, and know the same histories."""
    users, user_count = _old_rows(old.community.users, snapshot.user_ids)
    items, item_count = _old_rows(old.community.items, snapshot.item_ids)
    categories, category_count = _old_rows(old.community.categories, snapshot.category_names)
    train, test = trained.split
    seen = _pairs(dataset_of(old.community).ratings)
    unseen = test.where(~np.isin(_pairs(_renumber(test, users, items)), seen))
    if len(unseen.values) < FEWEST_RATINGS:
        return None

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
    before = predict(model, in_old_rows.graph, users[unseen.sources], items[unseen.targets])
    after = predict(trained.trial_model, train.graph, unseen.sources, unseen.targets)
    old_losses, new_losses = ((one.ratings - unseen.values) ** 2 for one in (before, after))
    old_rmse, new_rmse = np.sqrt(old_losses.mean()), np.sqrt(new_losses.mean())
    worse_by = new_losses - old_losses
    beyond_chance = worse_by.mean() > STANDARD_ERRORS * worse_by.std() / np.sqrt(len(worse_by))
    if new_rmse <= TOLERATED_LOSS * old_rmse or not beyond_chance:
        return None
    return (
        f"Not served: RMSE {new_rmse:.4f} against {old_rmse:.4f} for model {old_version}, "
        f"on {len(worse_by):,} recent ratings that neither was trained on."
    )


def _old_rows(old: Vocabulary, ids: list[str]) -> tuple[Ints, int]:
    names = LiveVocabulary(old)
    return np.array([names.add(id_) for id_ in ids], np.int32), len(names)


def _renumber(links: Coo, source_rows: Ints, target_rows: Ints) -> Coo:
    return Coo(source_rows[links.sources], target_rows[links.targets], links.values)


def _pairs(links: Coo) -> Longs:
    return links.sources.astype(np.int64) << 32 | links.targets
