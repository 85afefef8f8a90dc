"""Which categories a user leans to, so that an item with no ratings can find its audience."""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.compiled import inner
from app.engine.graph import CATEGORIES, Graph, row
from app.engine.ranking.history import History
from app.engine.ranking.tally import enter, find

CATEGORY_LIMIT = 512


class Leaning(NamedTuple):
    categories: Ints
    weights: Floats  # of unit length
    slots: Ints


@inner
def read_leaning(graph: Graph, history: History, slots: Ints) -> Leaning:
    categories = np.empty(CATEGORY_LIMIT + 1, np.int32)
    weights = np.zeros(CATEGORY_LIMIT + 1, np.float32)
    count = np.int64(0)
    for at in range(len(history.items)):
        for category in row(graph, CATEGORIES, np.int64(history.items[at]))[0]:
            slot = enter(slots, categories, count, category)
            count += slot == count and count < CATEGORY_LIMIT
            weights[slot] += history.interests[at] * history.approvals[at]
    squares = 0.25  # so that one lukewarm rating is not a full leaning
    for slot in range(count):
        squares += weights[slot] ** 2
    for slot in range(count):
        weights[slot] /= np.sqrt(squares)
    return Leaning(categories[:count], weights[:count], slots)


@inner
def category_match(graph: Graph, leaning: Leaning, item: int) -> float:
    """The cosine of the item's categories and the user's."""
    own, count = row(graph, CATEGORIES, item)[0], len(leaning.categories)
    total = 0.0
    for category in own:
        slot = find(leaning.slots, leaning.categories, count, category)
        total += leaning.weights[slot] if slot < count else 0.0
    return float(total / np.sqrt(max(len(own), 1)))
