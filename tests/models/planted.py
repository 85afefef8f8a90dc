"""Small data sets with a known structure, and a short way to fit them."""

import numpy as np

from app.arrays import Scale
from app.configs import parse_config
from app.data.dataset import Coo, Dataset
from trainer.rating import fit_model
from trainer.run import Run

WIDE = Scale(-20, 20)


def fit(model, data, run=None, **params):
    return fit_model(model, parse_config(model, params), data, run or Run())


def links(sources, targets, values):
    values = np.broadcast_to(np.array(values, np.float32), len(sources)).copy()
    return Coo(np.array(sources, np.int32), np.array(targets, np.int32), values)


def observe(truth, density, noise, scale=WIDE, seed=0):
    """`density` is the chance of a rating: one number, or a column with one for each user."""
    random = np.random.default_rng(seed)
    users, items = np.nonzero(random.random(truth.shape) < density)
    values = truth[users, items] + noise * random.standard_normal(len(users))
    return Dataset(scale, *truth.shape, links(users, items, values.clip(*scale)))


def low_rank(user_count, item_count, rank, seed=1):
    """A matrix of unit variance."""
    random = np.random.default_rng(seed)
    users, items = (random.standard_normal((count, rank)) for count in (user_count, item_count))
    return users @ items.T / np.sqrt(rank)


def arrays_of(record):
    for part in record:
        yield from arrays_of(part) if isinstance(part, tuple) else [part]


def assert_same_bits(left, right):
    for ours, theirs in zip(arrays_of(left), arrays_of(right), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
