"""Checks a reason against the stored data, so that none is given that is not true.

A statement about other people needs three of them. A rating that is public stands for all three.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from app.arrays import Flags, Floats, Ints
from app.data.graph import (
    ACTION_COUNT,
    ACTIONS,
    ACTORS,
    CATEGORIES,
    EVENTS,
    KIND_MASK,
    NEVER,
    RATED,
    RATING,
    Graph,
    degree,
    entries,
    seek,
)
from app.data.likes import DISLIKE, LIKE
from app.data.trends import ALL_TIME, WINDOWS, likes_in
from app.jit.borrowing import small_step, step, whole
from app.rating.standing import is_blocked, is_established
from app.recommend.aversion import cosine
from app.recommend.config import CONFIG
from app.recommend.context import Context
from app.recommend.ranker import Factors
from app.recommend.retrieval.factors import place_of
from app.recommend.retrieval.neighbours import FOLLOWERS, FRIENDS_OF_FRIENDS, TRUSTEES
from app.recommend.tally import Heap, Tally, best_first, offer

FEWEST_PEOPLE = 3
MOST_NAMED = 3
SOURCES_COMPARED = 200  # the user's newest actions
SOURCES_TRIED = 6
LATEST = 5  # actions that may be called the latest
NAMED_FROM = 0.25  # a cosine of implicit factors
NEARLY_AS_CLOSE = 0.7  # of the first named item's cosine
ACTORS_ASKED = 400  # the newest
ACTORS_SEARCHED = 4000
POPULAR_FROM = 3  # times the actions of an average item
RISING_FROM = 2  # times the likes that an item's lifetime count would lead to expect
LIKED, PICKED, PICKED_LATELY = range(3)  # which of the user's items a reason may name
NO_ACTION, LESS_THAN_LIKE, LIKED_RATING, EVENT = range(4)


class Ground:
    """One reason, with what it may say."""

    kind: np.int32
    weight: np.float32
    people: np.int32  # trustees who liked the item
    has_events: np.int32  # some of them did so by an event
    named_count: np.int32
    named: Annotated[Ints, MOST_NAMED]  # the user's own items


class Case(NamedTuple):
    graph: Graph
    factors: Factors
    undated_until: int
    ties: Tally
    # Room to work in
    heap: Heap
    marks: Floats  # two zeros for each row, and left so


@small_step
def popular_from(graph: Graph) -> float:
    mean = graph.ledger[ACTION_COUNT] / max(len(graph.listable), 1)
    return float(max(POPULAR_FROM * mean, FEWEST_PEOPLE))


@step
def is_rising(case: Case, item: int) -> bool:
    graph = case.graph
    for window in range(ALL_TIME):
        share = WINDOWS[window] / max(graph.ledger[ACTION_COUNT], 1)
        least = RISING_FROM * share * likes_in(graph, item, ALL_TIME) + FEWEST_PEOPLE - 1
        is_dated = graph.trend_edges[window] >= case.undated_until
        if is_dated and likes_in(graph, item, window) > least:
            return True
    return False


@step
def action_of(graph: Graph, person: int, item: int) -> int:
    items, ratings, stamps = entries(graph, RATED, person)
    at, is_rated = seek(items, stamps, RATED, item, NEVER)
    if is_rated:
        is_like = (ratings[at] - graph.origin) * graph.slope >= LIKE
        return LIKED_RATING if is_like else LESS_THAN_LIKE
    items, _, stamps = entries(graph, EVENTS, person)
    at = seek(items, stamps, EVENTS, item, NEVER)[0]
    return EVENT if at < len(items) and items[at] == item else NO_ACTION


@step
def count_trustees(graph: Graph, context: Context, item: int, ground: Ground, shown: Flags) -> bool:
    """`shown` marks the trustees whose like is a public rating."""
    public = private = events = 0
    for at in range(context.trustee_count):
        person = whole(context.friends[at])
        action = action_of(graph, person, item) if person != context.identity else NO_ACTION
        shown[at] = action == LIKED_RATING and context.public_ratings
        public += shown[at]
        private += action >= LIKED_RATING and not shown[at]
        events += action == EVENT
    is_hidden = private < FEWEST_PEOPLE
    ground.people = np.int32(public if is_hidden else public + private)
    ground.has_events = np.int32(events > 0 and not is_hidden)
    return bool(ground.people > 0)


@small_step
def _testimony(context: Context, stamp: int) -> int:
    return FEWEST_PEOPLE if context.public_ratings and stamp & KIND_MASK == RATING else 1


@step
def is_liked_in_network(case: Case, context: Context, item: int) -> bool:
    people, ratings, stamps = entries(case.graph, ACTORS, item)
    count = 0
    for back in range(min(len(people), ACTORS_SEARCHED) * (context.friend_count > 0)):
        at = len(people) - 1 - back
        ties = case.ties.sums[case.ties.slots[people[at]]]
        if ratings[at] >= LIKE and ties[TRUSTEES] + ties[FOLLOWERS] + ties[FRIENDS_OF_FRIENDS] > 0:
            count += _testimony(context, stamps[at])
            if count >= FEWEST_PEOPLE:
                return True
    return False


@step
def is_in_liked_category(graph: Graph, context: Context, item: int) -> bool:
    """One in which the user's newest actions hold more likes than dislikes."""
    length = min(context.length, SOURCES_COMPARED)
    for category in entries(graph, CATEGORIES, item)[0]:
        balance = 0
        for at in range(length):
            lean = int(context.ratings[at] >= LIKE) - int(context.ratings[at] < DISLIKE)
            for other in entries(graph, CATEGORIES, whole(context.items[at]) if lean else -1)[0]:
                balance += lean * (other == category)
            if balance > length - at:
                break
        if balance > 0:
            return True
    return False


@step
def _go_together(case: Case, context: Context, item: int, other: int) -> bool:
    """Whether enough other people met both, among the newest of each."""
    graph, marks, count = case.graph, case.marks, 0
    if degree(graph, ACTORS, other) < degree(graph, ACTORS, item):
        item, other = other, item
    marked, _, stamps = entries(graph, ACTORS, item)
    marked, stamps = marked[-ACTORS_ASKED:], stamps[-ACTORS_ASKED:]
    for at in range(len(marked)):
        marks[marked[at], 0] = _testimony(context, stamps[at])
    people, _, stamps = entries(graph, ACTORS, other)
    for at in range(len(people) - 1, max(len(people) - ACTORS_SEARCHED, 0) - 1, -1):
        person = whole(people[at])
        is_witness = marks[person, 0] > 0 and person != context.identity
        if (
            is_witness
            and is_established(graph, person)
            and not is_blocked(graph, context.user, person)
        ):
            count += min(int(marks[person, 0]), _testimony(context, stamps[at]))
            if count >= FEWEST_PEOPLE:
                break
    for person in marked:
        marks[person, 0] = 0
    return count >= FEWEST_PEOPLE


@step
def name_sources(
    case: Case, context: Context, item: int, which: int, earlier: Sequence[Ground], ground: Ground
) -> bool:
    """Names the user's items that are closest to this one, and that no earlier reason has."""
    graph, factors, heap, held = case.graph, case.factors, case.heap, whole(0)
    place, stamps = place_of(factors.item_places, item), entries(graph, ACTIONS, context.user)[2]
    length = min(context.recent_length, LATEST) if which == PICKED_LATELY else context.length
    for at in range(min(length, SOURCES_COMPARED)):
        source = whole(context.items[at])
        is_open = context.ratings[at] >= (LIKE if which == LIKED else CONFIG.disliked_below)
        is_open &= which != LIKED or stamps[len(stamps) - 1 - at] & KIND_MASK == RATING
        for given in earlier:
            for other in given.named[: given.named_count]:
                is_open &= other != source
        if is_open and source != item and graph.listable[source]:
            origin = place_of(factors.item_places, source)
            # Without factors, only people can link the two. Such pairs are tried last.
            closeness = cosine(factors, place, origin) if min(place, origin) >= 0 else 0.0
            held = offer(heap, held, len(heap.rows), np.float32(closeness), at)
    best_first(heap, held)
    count, least = 0, -1.0
    for rank in range(held):
        source, closeness = whole(context.items[heap.rows[rank]]), heap.scores[rank]
        if count == MOST_NAMED or closeness < least:
            break
        is_close = which != PICKED and closeness >= NAMED_FROM
        if is_close or _go_together(case, context, item, source):
            ground.named[count], least = source, max(least, NEARLY_AS_CLOSE * closeness)
            count += 1
    ground.named_count = np.int32(count)
    return count > 0


@step
def has_likes(context: Context) -> bool:
    likes = 0
    for at in range(context.length):
        likes += context.ratings[at] >= LIKE
    return likes > 0
