"""Why an item is listed: how far its score falls when one kind of evidence is taken away."""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import RATED, RATERS, TRUSTS, Graph
from app.data.rows import read_row
from app.rating.factors import FactorModel
from app.recommend import signals as signal
from app.recommend.lists import NO_ROWS, Query, rank
from app.recommend.ranker import LIKE, Ranker, approval_scale
from app.recommend.scoring import blend_signals
from app.recommend.workspace import workspace

KINDS = ("own_ratings", "trusted_people", "popularity", "predicted_rating", "categories")
SMALLEST_WEIGHT = 0.05
ITEMS_PER_REASON = 3
RATERS_COMPARED = 20

_TASTE = list(range(signal.TASTE, signal.PULL))
_OWN = [
    *range(signal.PULL, signal.VOTES),
    signal.VOTES + signal.CO_RATERS,
    signal.VOTE_SHARES + signal.CO_RATERS,
]
_TRUST = [
    first + circle
    for first in (signal.VOTES, signal.VOTE_SHARES)
    for circle in range(signal.TRUSTEES, signal.CIRCLE_COUNT)
]


class Reason(NamedTuple):
    kind: str  # one of KINDS; or "trust_network", where no one the user trusts liked it directly
    weight: float  # what it adds to the score
    items: Ints  # the user's own rated items behind it
    users: Ints  # the trusted people who liked it


def explain(
    ranker: Ranker, model: FactorModel, graph: Graph, user: int, items: Ints
) -> list[list[Reason]]:
    """Each item's reasons, strongest first. An item that could not be listed has none."""
    listed, numbers, _ = rank(ranker, model, graph, user, Query(len(items), candidates=items))
    work = workspace.work
    is_source = work.approvals[: work.rated_count] > 0.5
    sources = work.rated[: work.rated_count][is_source]
    links = _links(ranker, sources, listed) * work.approvals[: work.rated_count][is_source]
    origin, slope = approval_scale(ranker, model.low, model.high)
    gains = _gains(ranker, numbers[2:], (model.mean - origin) * slope, len(sources) > 0)
    trustees = read_row(graph, TRUSTS, int(user))[0]

    found: dict[int, list[Reason]] = {}
    for item, item_gains, item_links in zip(listed.tolist(), gains.T.tolist(), links, strict=True):
        reasons = []
        for kind, gain in zip(KINDS, item_gains, strict=True):
            if gain < SMALLEST_WEIGHT:
                continue
            reason = Reason(kind, gain, NO_ROWS, NO_ROWS)
            if kind == "own_ratings":
                strengths = item_links if item_links.any() else _shared_raters(graph, sources, item)
                strongest = np.argsort(-strengths, kind="stable")[:ITEMS_PER_REASON]
                reason = reason._replace(items=sources[strongest[strengths[strongest] > 0]])
            elif kind == "trusted_people":
                raters, ratings = read_row(graph, RATERS, item)
                fans = np.intersect1d(raters[(ratings - origin) * slope >= LIKE], trustees, True)
                reason = Reason(kind if len(fans) else "trust_network", gain, NO_ROWS, fans)
            reasons.append(reason)
        found[item] = sorted(reasons, key=lambda reason: -reason.weight)
    return [found.get(item, []) for item in items.tolist()]


def _gains(ranker: Ranker, signals: Floats, typical: float, has_ratings: bool) -> Floats:
    """[kind, item] the score less the score without that kind of evidence."""
    trials = np.stack([signals] * (len(KINDS) + 1), axis=1)
    own, trust, popularity, predicted, categories, _ = trials.swapaxes(0, 1)
    own[_OWN] = trust[_TRUST] = categories[signal.CATEGORY_MATCH] = 0
    (own if has_ratings else trust)[_TASTE] = 0  # the taste vector draws on both
    # The least that an item with ratings can have, and the rating of an average item
    popularity[signal.POPULARITY] = signals[signal.POPULARITY].clip(max=np.log(2))
    for rated in (signal.MEAN_APPROVAL, signal.PREDICTED_APPROVAL):
        predicted[rated] = signals[rated].clip(max=typical)
    predicted[signal.LIKE_CHANCE] = signals[signal.LIKE_CHANCE].clip(max=0)
    scores = np.empty(trials.shape[1:], np.float32)
    blend_signals(ranker.blend, trials.reshape(len(signals), scores.size), 0.0, scores.ravel())
    gains: Floats = scores[-1] - scores[:-1]
    return gains


def _links(ranker: Ranker, sources: Ints, items: Ints) -> Floats:
    """[item, source] what the trained tables say that the source adds to the item."""
    links = np.zeros((len(items), len(sources)), np.float32)
    rows, targets = _placed(ranker, items, ranker.item_vector_count)
    columns, origins = _placed(ranker, sources, ranker.item_vector_count)
    links[np.ix_(rows, columns)] = ranker.vectors[targets] @ ranker.vectors[origins].T
    rows, targets = _placed(ranker, items, ranker.head.shape[1])
    columns, origins = _placed(ranker, sources, ranker.head.shape[1])
    pulls = ranker.head[np.ix_(origins, targets)].T * ranker.head_scales[origins]
    links[np.ix_(rows, columns)] += pulls
    return links.clip(min=0)


def _placed(ranker: Ranker, items: Ints, limit: int) -> tuple[Ints, Ints]:
    """The positions of the items that have a place under the limit, and those places."""
    trained = np.flatnonzero(items < len(ranker.item_places)).astype(np.int32)
    places = ranker.item_places[items[trained]]
    return trained[places < limit], places[places < limit]


def _shared_raters(graph: Graph, sources: Ints, item: int) -> Floats:
    """For an item that only the live graph links to the user's."""
    shared = np.zeros(len(sources), np.float32)
    for rater in read_row(graph, RATERS, item)[0][:RATERS_COMPARED].tolist():
        rated = read_row(graph, RATED, rater)[0]
        shared += rated.take(rated.searchsorted(sources), mode="clip") == sources
    return shared
