"""Why an item is listed: how far its score falls when one kind of evidence is taken away."""

from typing import NamedTuple

from app.arrays import Ints
from app.data.graph import Graph
from app.rating.factors import FactorModel
from app.recommend.features.declared import FEATURES
from app.recommend.pipeline import NO_ROWS, Recommender

KINDS = tuple(dict.fromkeys(about.reason for about in FEATURES.values() if about.reason))
SMALLEST_WEIGHT = 0.05


class Reason(NamedTuple):
    kind: str
    weight: float  # what it adds to the score
    items: Ints = NO_ROWS  # the user's own items behind it
    users: Ints = NO_ROWS  # the trusted people who liked it


def explain(
    recommender: Recommender, model: FactorModel | None, graph: Graph, items: Ints
) -> list[list[Reason]]:
    """For the user of the recommender's last list: each item's reasons, strongest first."""
    found = recommender.describe(model, graph, items)
    whole, features = recommender.score(found, model is not None), found.features.copy()
    reasons: list[list[Reason]] = [[] for _ in items]
    for kind in KINDS:
        found.features[:] = features * [about.reason != kind for about in FEATURES.values()]
        for own, gain in zip(reasons, whole - recommender.score(found, False), strict=True):
            if gain >= SMALLEST_WEIGHT:
                own.append(Reason(kind, float(gain)))
    return [sorted(own, key=lambda reason: -reason.weight)[:3] for own in reasons]
