"""The two steps of a job: learn the blend on a split, then refit the tables on everything."""

import numpy as np
from threadpoolctl import threadpool_limits

from app.arrays import Floats, Ints
from app.data.dataset import Dataset
from app.rating.factors import BIAS_SHRINKAGE, FactorModel, make_model, make_side
from app.recommend import Ranker, untrained_ranker
from trainer.evaluation.splits import Holdout, random_split, time_split
from trainer.ranking.blend import fit_blend
from trainer.ranking.examples import collect_examples, join_examples
from trainer.ranking.tables import fit_tables, has_real_times
from trainer.run import Run

USER_LIMIT = 16_000
FURTHER_SPLIT_LIMIT = 4
FURTHER_SPLIT_RATINGS = 400_000  # in all of them together
FURTHER_SPLIT_SHARE = 0.15
TIME_SPLIT_SHARE = 0.1


def learn_ranker(split: Holdout, split_model: FactorModel, run: Run) -> Ranker:
    """A ranker that serves `split.train`, with a blend that finds the likes in `split.test`."""
    splits = _further_splits(split.train)
    parts, share = [], 0.8 / (len(splits) + 1)
    # Blocks already fill the cores, and threaded BLAS would make the bits depend on their number.
    with threadpool_limits(1, "blas"):
        for done, part in enumerate([*splits, split]):
            step = run.part(done * share, (done + 1) * share)
            ranker = fit_tables(untrained_ranker(), part.train, step.part(0, 0.6))
            model = split_model if part is split else _means_only(part.train)
            parts.append(collect_examples(ranker, model, part, USER_LIMIT, step.part(0.6, 1)))
        return ranker._replace(blend=fit_blend(join_examples(parts), run.part(0.8, 1)))


def _further_splits(data: Dataset) -> list[Holdout]:
    """One split of a small community holds too few likes, and only one by time shows trends."""
    count = min(FURTHER_SPLIT_RATINGS // len(data.ratings.values), FURTHER_SPLIT_LIMIT)
    if not has_real_times(data):
        return [random_split(data, FURTHER_SPLIT_SHARE, seed) for seed in range(count)]
    splits: list[Holdout] = []
    while len(splits) < max(count, 1) and has_real_times(data):
        splits.append(time_split(data, TIME_SPLIT_SHARE))
        data = splits[-1].train
    return splits


def _means_only(data: Dataset) -> FactorModel:
    """Stands in on the further splits, whose held-out ratings the real model has seen."""
    users, items, ratings = data.ratings
    mean = float(ratings.mean(dtype=np.float64))

    def shrunk_means(rows: Ints, leans: Floats, count: int) -> Floats:
        means = np.bincount(rows, leans, count) / (
            np.bincount(rows, minlength=count) + BIAS_SHRINKAGE
        )
        return means.astype(np.float32)

    item_biases = shrunk_means(items, ratings - mean, data.item_count)
    user_biases = shrunk_means(users, ratings - mean - item_biases[items], data.user_count)
    prior = np.full((1, 1), BIAS_SHRINKAGE, np.float32)
    sides = (make_side(biases[:, None], prior) for biases in (user_biases, item_biases))
    return make_model(data, *sides, noise_precision=1, origin=mean)


def refit_ranker(learned: Ranker, data: Dataset, model: FactorModel, run: Run) -> Ranker:
    """The same blend over tables fitted to all the data."""
    with threadpool_limits(1, "blas"):
        return fit_tables(learned, data, run)
