"""Why an item is listed: the kinds of evidence that raised its score most, of those that hold.

A kind's weight is how far the score falls without it. `grounds.py` checks what it would say.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Flags, Floats, Ints
from app.data.graph import ACTION_COUNT, ACTORS, RATERS, Graph, degree
from app.data.likes import LIKE
from app.data.trends import ALL_TIME, likes_in
from app.jit.borrowing import step, whole
from app.jit.pinning import pinned
from app.recommend import grounds
from app.recommend.context import Context
from app.recommend.features.declared import FEATURES, Features
from app.recommend.grounds import FEWEST_PEOPLE, Case, Ground
from app.recommend.pipeline import Query, Ranked
from app.recommend.policy import apply_rules
from app.recommend.records import record_type
from app.recommend.reranker import rerank
from app.recommend.retrieval.factors import place_of
from app.recommend.tally import new_heap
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
MIDDLING_RATING = np.float32(5 / 6)  # normalised: three and a half stars out of five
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
_FLAT_GROUND = np.dtype("i4, f4" + ", i4" * (3 + grounds.MOST_NAMED))  # reads as numbers alone


class Reason(NamedTuple):
    kind: str
    weight: float
    items: Sequence[int] = ()  # the user's own items behind it
    people: int = 0  # trustees who liked the item
    has_events: bool = False  # some of them did so by an event
    users: Sequence[int] = ()  # those of them whose like is public


def explain(audience: Audience, ranked: Ranked, order: str) -> list[list[Reason]]:
    """For the user who was last read: each item's reasons, strongest first."""
    recommender, graph = audience.recommender, audience.live.graph
    items, features = np.ascontiguousarray(ranked.items, np.int32), ranked.features
    if features is None:
        recommender.gather(graph, audience.user, Query(0))
        features = recommender.describe(audience.model, graph, items).features
    trials = (_KEPT * features).reshape(-1, len(FEATURES))
    rows: Any = np.ndarray(len(trials), _FEATURE_RECORD, trials)
    scores = np.empty(len(trials), np.float32)
    _stand_in(graph, rows[-len(items) :], rows)
    rerank(recommender.network, trials, scores)
    apply_rules(rows, False, 0.0, scores)

    ranker, context, ties = recommender.ranker, recommender.context, recommender.neighbours.ties
    heap = new_heap(grounds.SOURCES_TRIED)
    case = Case(graph, ranker.factors, ranker.site.undated_until, ties, heap, recommender.zeros)
    chosen: Any = np.zeros((len(items), MOST_REASONS), _GROUND_RECORD)
    trustees = context["friends"][0, : context["trustee_count"][0]]
    shown = np.zeros((len(items), len(trustees)), np.bool_)
    weights, leading = np.empty(len(KINDS), np.float32), _LEADING.get(order, REPEAT)
    _choose(case, context, items, rows[-len(items) :], scores, leading, weights, chosen, shown)
    return [
        [
            Reason(
                KINDS[kind],
                weight,
                (first, second, third)[:count],
                people,
                bool(has_events),
                trustees[shown[place]].tolist() if people else (),
            )
            for kind, weight, people, has_events, count, first, second, third in own
            if weight
        ]
        for place, own in enumerate(chosen.view(_FLAT_GROUND).tolist())
    ]


@pinned
def _stand_in(graph: Graph, rows: Sequence[Features], trials: Sequence[Features]) -> None:
    """Popularity and ratings cannot be absent, so those of an average item stand in."""
    usual = np.float32(np.log(1 + graph.ledger[ACTION_COUNT] / max(len(graph.listable), 1)))
    for at in range(len(rows)):
        trials[_POPULAR_TRIAL * len(rows) + at].popularity = min(rows[at].popularity, usual)
        trial = trials[_PREDICTED_TRIAL * len(rows) + at]
        trial.predicted_rating = min(rows[at].predicted_rating, MIDDLING_RATING)
        trial.mean_rating = min(rows[at].mean_rating, MIDDLING_RATING)


@pinned
def _choose(
    case: Case,
    contexts: Sequence[Context],
    items: Ints,
    rows: Sequence[Features],
    scores: Floats,
    leading: int,
    weights: Floats,
    chosen: Any,
    shown: Flags,
) -> None:
    """`scores` are of all the items without each kind in turn, and then as they are."""
    for at in range(len(items)):
        for kind in range(len(weights)):
            weights[kind] = 0
        for trial in range(len(_WEIGHED)):
            fall = scores[len(_WEIGHED) * len(items) + at] - scores[trial * len(items) + at]
            weights[_WEIGHED[trial]] = max(fall, 0)
        item = whole(items[at])
        _choose_for(case, contexts[0], item, rows[at], leading, weights, chosen[at], shown[at])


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
