"""A planted community, and ways to write to it after training."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from app.configs import parse_config
from app.data.dataset import Coo, Dataset
from app.rating.factors import FactorModel
from app.recommend import Query, Ranker, recommend
from app.synthetic import GROUP_COUNT, generate
from trainer.evaluation.splits import random_split
from trainer.ranking import learn_ranker, refit_ranker
from trainer.rating import fit_model
from trainer.run import Run

USERS, ITEMS = 1500, 600


class Served(NamedTuple):
    ranker: Ranker
    model: FactorModel
    data: Dataset

    @property
    def parts(self):
        return self.ranker, self.model, self.data.graph

    def list(self, user, count=10, **options):
        return recommend(*self.parts, user, Query(count, **options))

    def rated_by(self, user):
        return self.data.ratings.targets[self.data.ratings.sources == user]

    def after(self, ratings=(), trust=(), categories=(), dismissals=(), unlisted=()):
        """The same ranker and model over a graph with these (source, target, value) added."""
        data = self.data
        users = [row[0] for row in (*ratings, *trust)] + [row[1] for row in trust]
        items = [row[1] for row in ratings] + [row[0] for row in categories]
        item_count = max([data.item_count - 1, *items]) + 1
        data = replace(
            data,
            user_count=max([data.user_count - 1, *users]) + 1,
            item_count=item_count,
            category_count=max([data.category_count - 1, *(row[1] for row in categories)]) + 1,
            ratings=links(ratings, data.ratings),
            trust=links(trust, data.trust),
            categories=links(categories, data.categories),
            dismissals=links(dismissals, data.dismissals),
            listable=~np.isin(np.arange(item_count), unlisted),
        )
        return self._replace(data=data)


def links(rows, before=((), (), ())):
    added = np.array(rows, float).reshape(-1, 3).T
    kinds = (np.int32, np.int32, np.float32)
    return Coo(
        *(np.append(*parts).astype(kind) for *parts, kind in zip(before, added, kinds, strict=True))
    )


def rows(*numbers):
    return np.array(numbers, np.int32)


def group_of(row):
    return row % GROUP_COUNT


def train(data, model="svd", run=None, **params):
    run, config = run or Run(), parse_config(model, params)
    split = random_split(data, 0.1, 0)
    learned = learn_ranker(split, fit_model(model, config, split.train, run).model, run)
    fitted = fit_model(model, config, data, run).model
    return Served(refit_ranker(learned, data, fitted, run), fitted, data)


@cache
def planted():
    """Trained on most of a generated community; and the ratings left out."""
    data, test = random_split(generate(36_000, USERS, ITEMS, 9_000), 0.2, 1)
    return train(data, "hybrid"), test
