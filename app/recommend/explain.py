"""Why an item is listed: the kinds of evidence that raised its score most, of those that hold.

A kind's weight is how far the score falls without it. `grounds.py` checks what it would say.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Flags, Floats, Ints
from app.data.graph import ACTION_COUNT, ACTORS, RATERS, degree
from app.data.likes import LIKE
from app.data.trends import ALL_TIME, likes_in
from app.jit.borrowing import step, whole
from app.jit.pinning import pinned
from app.recommend import grounds
from app.recommend.context import Context
from app.recommend.features.declared import COLUMNS, FEATURES, Features
from app.recommend.grounds import FEWEST_PEOPLE, Case, Ground
from app.recommend.policy import apply_rules
from app.recommend.records import record_type
from app.recommend.reranker import rerank
from app.recommend.retrieval.factors import place_of
from app.recommend.tally import Heap
lazy from app.recommend.orders import Audience

# Where what a kind would say is not so, its weight passes to a later one that says less.
KINDS = (
    "own_ratings",
    "recent_actions",
    "goes_together",
    "trusted_people",
    "trust_network",
    "trending",
    "popularity",
    "predicted_rating",
    "categories",
    "content",
    "repeat",
)
OWN, RECENT, TOGETHER, TRUSTEES, NETWORK, TREND, POPULAR, PREDICTED, CATEGORY, CONTENT, REPEAT = (
    range(len(KINDS))
)
MOST_REASONS = 3
SMALLEST_WEIGHT = 0.05
LEAST_OVERLAP = 0.3  # the root of a cosine
MIDDLING_RATING = 5 / 6  # normalised: three and a half stars out of five
# An order that is not `best` rests on one kind of evidence, which comes first.
_LEADING = {
    "trending": TREND,
    "friends": TRUSTEES,
    "onboarding": POPULAR,
    "predicted_rating": PREDICTED,
}
_EVIDENCE = {"trust_network": TRUSTEES}  # a feature's reason -> the kind that is tried first
_KIND_OF = [
    _EVIDENCE.get(about.reason, KINDS.index(about.reason)) if about.reason else -1
    for about in FEATURES.values()
]
_WEIGHED = np.array(sorted({*_KIND_OF} - {-1}))
_KEPT = (np.append(_WEIGHED, len(KINDS))[:, None, None] != _KIND_OF).astype(np.float32)
_POPULAR_TRIAL, _PREDICTED_TRIAL = _WEIGHED.searchsorted([POPULAR, PREDICTED]).tolist()
_FEATURE_RECORD, _GROUND_RECORD = record_type(Features), record_type(Ground)


class Reason(NamedTuple):
    kind: str
    weight: float
    items: Sequence[int] = ()  # the user's own items behind it
    people: int = 0  # trustees who liked the item
    has_events: bool = False  # some of them did so by an event
    users: Sequence[int] = ()  # those of them whose like is public


def explain(audience: Audience, items: Ints, order: str) -> list[list[Reason]]:
    """For the user who was last read and retrieved for: each item's reasons, strongest first."""
    recommender, graph = audience.recommender, audience.live.graph
    items = np.ascontiguousarray(items, np.int32)
    found = recommender.describe(audience.model, graph, items)
    weights = _weigh(audience, found.features, found.rows)
    ranker, context, room = recommender.ranker, recommender.context, grounds.SOURCES_TRIED
    heap = Heap(np.empty(room, np.float32), np.empty(room, np.int32))
    ties = recommender.neighbours.ties
    case = Case(graph, ranker.factors, ranker.site.undated_until, ties, heap)
    chosen: Any = np.zeros((len(items), MOST_REASONS), _GROUND_RECORD)
    trustees = context["friends"][0, : context["trustee_count"][0]]
    shown = np.zeros((len(items), len(trustees)), np.bool_)
    leading = _LEADING.get(order, REPEAT)
    _choose(case, context, items, found.rows, leading, weights, chosen, shown)
    return [
        [
            Reason(
                KINDS[kind],
                weight,
                named[:count].tolist(),
                people,
                bool(has_events),
                trustees[shown[place]].tolist() if people else (),
            )
            for kind, weight, people, has_events, count, named in own
            if weight
        ]
        for place, own in enumerate(chosen.tolist())
    ]


def _weigh(audience: Audience, features: Floats, rows: Any) -> Floats:
    """[item, kind] the score, less the score without that kind of evidence."""
    trials, graph = _KEPT * features, audience.live.graph
    # Neither can be absent, so an average item stands in.
    usual = graph.ledger[ACTION_COUNT] / max(len(graph.listable), 1)
    popular, predicted = trials[_POPULAR_TRIAL].T, trials[_PREDICTED_TRIAL].T
    popular[COLUMNS["popularity"]] = np.minimum(rows["popularity"], np.log1p(usual))
    for name in ("predicted_rating", "mean_rating"):
        predicted[COLUMNS[name]] = np.minimum(rows[name], MIDDLING_RATING)
    trials = trials.reshape(-1, len(FEATURES))
    scores = np.empty(len(trials), np.float32)
    rerank(audience.recommender.network, trials, scores)
    records: Any = np.ndarray(len(trials), _FEATURE_RECORD, trials)
    apply_rules(records, False, 0.0, scores)
    by_trial = scores.reshape(len(_KEPT), len(features))
    weights = np.zeros((len(features), len(KINDS)), np.float32)
    weights[:, _WEIGHED] = (by_trial[-1] - by_trial[:-1]).T.clip(0)
    return weights


@pinned
def _choose(
    case: Case,
    contexts: Sequence[Context],
    items: Ints,
    rows: Sequence[Features],
    leading: int,
    weights: Floats,
    chosen: Any,
    shown: Flags,
) -> None:
    for at in range(len(items)):
        item, own = whole(items[at]), weights[at]
        _choose_for(case, contexts[0], item, rows[at], leading, own, chosen[at], shown[at])


@step
def _choose_for(
    case: Case,
    context: Context,
    item: int,
    row: Features,
    leading: int,
    weights: Floats,
    chosen: Sequence[Ground],
    shown: Flags,
) -> None:
    if context.length == 0:  # taste then comes from friends alone
        _pass_on(weights, whole(OWN), whole(TRUSTEES))
    if place_of(case.factors.item_places, item) < 0:  # only people link it to the user's items
        _pass_on(weights, whole(TOGETHER), whole(OWN))
    if not grounds.is_rising(case, item):
        _pass_on(weights, whole(TREND), whole(POPULAR))
        leading = POPULAR if leading == TREND else leading
    strongest = np.float32(SMALLEST_WEIGHT)
    for weight in weights:
        strongest = max(strongest, weight)
    if degree(case.graph, ACTORS, item) == 0:  # it was placed by its content
        weights[CONTENT] = strongest
    weights[leading] = weights[REPEAT] = strongest * np.float32(1.001)

    count = 0
    while count < len(chosen):
        kind = 0
        for other in range(len(weights)):
            kind = other if weights[other] > weights[kind] else kind
        if weights[kind] < SMALLEST_WEIGHT:
            break
        ground = chosen[count]
        ground.people = ground.named_count = np.int32(0)
        if _holds(case, context, item, row, whole(kind), chosen[:count], ground, shown):
            ground.kind, ground.weight = np.int32(kind), weights[kind]
            count += 1
        elif kind in (OWN, TRUSTEES):
            heir = TOGETHER if kind == OWN else NETWORK
            weights[heir] = max(weights[heir], weights[kind]) if weights[heir] >= 0 else -1
        weights[kind] = -1  # tried


@step
def _pass_on(weights: Floats, kind: int, heir: int) -> None:
    weights[heir] += weights[kind]
    weights[kind] = 0


@step
def _holds(
    case: Case,
    context: Context,
    item: int,
    row: Features,
    kind: int,
    earlier: Sequence[Ground],
    ground: Ground,
    shown: Flags,
) -> bool:
    graph = case.graph
    if kind <= TOGETHER:
        which = grounds.LIKED if kind == OWN else grounds.PICKED
        which = grounds.PICKED_LATELY if kind == RECENT else which
        return grounds.name_sources(case, context, item, whole(which), earlier, ground)
    if kind == TRUSTEES:
        return grounds.count_trustees(graph, context, item, ground, shown)
    if kind == NETWORK:
        return grounds.is_liked_in_network(case, context, item)
    if kind == POPULAR:
        return bool(likes_in(graph, item, ALL_TIME) >= grounds.popular_from(graph))
    if kind == PREDICTED:
        raters = degree(graph, RATERS, item)
        is_one_view = 0 < raters < FEWEST_PEOPLE and not context.public_ratings
        return bool(row.predicted_rating >= LIKE and not is_one_view)
    if kind == CATEGORY:
        return grounds.is_in_liked_category(graph, context, item)
    if kind == CONTENT:
        return grounds.has_likes(context) and bool(row.text_overlap >= LEAST_OVERLAP)
    if kind == REPEAT:
        return grounds.action_of(graph, context.user, item) == grounds.EVENT
    return kind == TREND
