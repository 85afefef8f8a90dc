"""Everything in a ranker but its network."""

import numpy as np

from app.data.dataset import Dataset, stored_entries
from app.data.graph import ACTIONS, KIND_MASK
from app.data.likes import LIKE
from app.data.trends import ALL_TIME, ESTABLISHED_FROM
from app.recommend.config import CONFIG
from app.recommend.ranker import Ranker
from trainer.ranking.content import fit_content
from trainer.ranking.factors import fit_factors
from trainer.ranking.links import fit_links
from trainer.ranking.training_set import TrainingSet
from trainer.run import Run

FEWEST_ACTORS = 3  # so that no trained row is one person's doing, even beside whoever asks
NOTABLE_USER_COUNT = 2000
HISTORY_LIMIT = 2500  # pairs grow with its square


def fit_tables(ranker: Ranker, data: Dataset, run: Run) -> Ranker:
    """The ranker's network and its reading of the site, over tables fitted to the data."""
    training = _training_set(ranker, data)
    factors = fit_factors(training, data, run.part(0, 0.5))
    links = fit_links(training, factors, run.part(0.5, 1))
    lengths = np.bincount(data.actions.users, minlength=data.user_count)
    followers = data.trust.targets[lengths[data.trust.sources] >= ESTABLISHED_FROM]
    notable = np.lexsort((-lengths, -np.bincount(followers, minlength=data.user_count)))
    return ranker._replace(
        factors=factors,
        links=links,
        content=fit_content(data, factors, run),
        popular=np.argsort(-data.graph.trend_counts[:, ALL_TIME], kind="stable").astype(np.int32),
        notable_users=notable[:NOTABLE_USER_COUNT].astype(np.int32),
    )


def _training_set(ranker: Ranker, data: Dataset) -> TrainingSet:
    """The newest actions of established accounts, on items that several of them have met."""
    actions = stored_entries(data.graph, ACTIONS)
    lengths = np.bincount(actions.users, minlength=data.user_count)
    ages = np.cumsum(lengths)[actions.users] - np.arange(len(actions.users))
    kept = (lengths[actions.users] >= ESTABLISHED_FROM) & (ages <= HISTORY_LIMIT)
    is_trained = np.bincount(actions.items[kept], minlength=data.item_count) >= FEWEST_ACTORS
    positions = np.flatnonzero(kept & is_trained[actions.items])
    actions = actions.where(positions)
    worth = ranker.site.worth[actions.stamps & KIND_MASK]
    return TrainingSet(
        items=np.flatnonzero(is_trained).astype(np.int32),
        item_count=data.item_count,
        history_lengths=lengths,
        users=actions.users,
        columns=(np.cumsum(is_trained, dtype=np.int32) - 1)[actions.items],
        interests=(actions.values / np.float32(CONFIG.full_interest)).clip(0, 1) * worth,
        likes=(actions.values >= LIKE) * worth,
        positions=np.where(actions.times > ranker.site.undated_until, positions, -1),
    )
