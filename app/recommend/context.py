"""The first stage: a bounded reading of what one user did, when, and whom they know."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import (
    ACTIONS,
    ACTORS,
    KIND_BITS,
    KIND_MASK,
    RATING,
    RECENT,
    TRUSTED_BY,
    TRUSTS,
    Graph,
    degree,
    entries,
    fetch_extent,
)
from app.data.trends import after
from app.jit.borrowing import small_step, step, whole
from app.jit.pinning import pinned
from app.rating.factors import BIAS_SHRINKAGE
from app.rating.standing import is_blocked, is_established
from app.recommend.config import CONFIG
from app.recommend.ranker import Site

SLOW, MEDIUM, FAST = range(3)  # the rows of `Context.recency`
FADES = (CONFIG.slow_fade, CONFIG.medium_fade, CONFIG.fast_fade)
# [speed, count] the sum of the weights of so many latest actions
_FADED = np.cumsum(
    np.pad(np.array(FADES)[:, None] ** np.arange(CONFIG.history_limit), ((0, 0), (1, 0))), 1
)
FAINTEST_RECENCY = 0.02
TYPICAL_VARIANCE = 0.11  # of one user's normalised ratings
STRAY_TIMES = 2  # the site's clock ignores so many of the latest actions


class Context:
    user: int  # the row that is read, which may be a visitor's
    identity: int  # the row under which other rows and the model know this person
    public_ratings: bool
    # The history, newest first
    length: int
    items: Annotated[Ints, CONFIG.history_limit]
    ratings: Annotated[Floats, CONFIG.history_limit]  # normalised
    interests: Annotated[Floats, CONFIG.history_limit]  # how far each asks for more of the same
    # How far a rating is over the user's usual one, or how rare and how often repeated an event is
    leans: Annotated[Floats, CONFIG.history_limit]
    actor_counts: Annotated[Floats, CONFIG.history_limit]
    recency: Annotated[Floats, len(FADES), CONFIG.history_limit]
    recent_length: int
    usual_rating: np.float32
    rating_spread: np.float32
    rated_share: np.float32
    # Since the last action: the site's actions and its seconds. Then the actions of that visit.
    idle_actions: int
    idle_seconds: int
    visit_length: int
    # Trustees, then followers
    trustee_count: int
    friend_count: int
    friends: Annotated[Ints, 2 * CONFIG.friend_limit]
    friend_weights: Annotated[Floats, 2 * CONFIG.friend_limit]


@pinned
def read_context(
    graph: Graph,
    site: Site,
    mean_rating: float,
    user: int,
    identity: int,
    into: Sequence[Context],
) -> bool:
    """Tells whether anything is known of the user."""
    context = into[0]
    context.user, context.identity = user, identity
    _read_history(context, graph, site, np.float32((mean_rating - graph.origin) * graph.slope))
    _read_times(context, graph, site.undated_until)
    _read_friends(context, graph)
    return context.length + context.friend_count > 0


@small_step
def interest(normalised: np.float32) -> np.float32:
    """Nothing at the bottom of the scale, and in full from three stars out of five."""
    share = normalised * np.float32(1 / CONFIG.full_interest)
    return min(max(share, np.float32(0)), np.float32(1))


@step
def _read_history(context: Context, graph: Graph, site: Site, typical: np.float32) -> None:
    items, ratings, stamps = entries(graph, ACTIONS, context.user)
    context.length = length = min(len(items), CONFIG.history_limit)
    rated = leans = squares = np.float32(0)
    for item in items[len(items) - length :]:
        fetch_extent(graph, ACTORS, item)
    for at in range(length):
        entry = len(items) - 1 - at
        rating, kind = ratings[entry], stamps[entry] & KIND_MASK
        context.items[at], context.ratings[at] = items[entry], rating if kind == RATING else 1
        context.interests[at] = interest(rating) * site.worth[kind]
        context.actor_counts[at] = degree(graph, ACTORS, whole(items[entry]))
        if kind == RATING:
            rated += np.float32(1)
            leans += rating - typical
            squares += (rating - typical) * (rating - typical)
    lean = leans / (rated + BIAS_SHRINKAGE)
    variance = squares - leans * lean + BIAS_SHRINKAGE * TYPICAL_VARIANCE
    context.usual_rating = typical + lean
    context.rating_spread = np.sqrt(variance / (rated + BIAS_SHRINKAGE))
    context.rated_share = rated / max(length, 1)
    for at in range(length):
        entry = len(items) - 1 - at
        kind = stamps[entry] & KIND_MASK
        if kind == RATING:
            context.leans[at] = ratings[entry] - context.usual_rating
        else:
            context.leans[at] = site.rarity[kind] + np.sqrt(ratings[entry] - 1)


@step
def _read_times(context: Context, graph: Graph, undated_until: int) -> None:
    """The actions of one moment have no order, so they share their weights evenly."""
    stamps = entries(graph, ACTIONS, context.user)[2]
    last, first = len(stamps) - 1, whole(0)
    context.recent_length = context.visit_length = context.idle_actions = context.idle_seconds = 0
    while first < context.length:
        time, stop = stamps[last - first] >> KIND_BITS, first + 1
        while stop < context.length and stamps[last - stop] >> KIND_BITS == time:
            stop += 1
        is_dated = time > undated_until
        for speed in range(len(FADES)):
            weight = (_FADED[speed, stop] - _FADED[speed, first]) / (stop - first) * is_dated
            for at in range(first, stop):
                context.recency[speed, at] = weight
        if context.recency[MEDIUM, first] >= FAINTEST_RECENCY:
            context.recent_length = min(stop, 2 * CONFIG.recent_limit)
        pause = (stamps[min(last - first + 1, last)] >> KIND_BITS) - time
        if is_dated and context.visit_length == first and pause <= CONFIG.visit_seconds * 10**6:
            context.visit_length = stop
        is_faded, first = context.recency[SLOW, first] < FAINTEST_RECENCY, stop
        if is_faded:
            break
    for speed in range(len(FADES)):
        for at in range(first, context.length):
            context.recency[speed, at] = 0

    latest = entries(graph, RECENT, whole(0))[2]
    if context.recent_length and len(latest):
        time = stamps[last] >> KIND_BITS
        context.idle_actions = len(latest) - after(latest, time)
        context.idle_seconds = max(site_clock(graph) - time, 0) // 10**6


@small_step
def site_clock(graph: Graph) -> int:
    latest = entries(graph, RECENT, whole(0))[2]
    return int(latest[max(len(latest) - 1 - STRAY_TIMES, 0)] >> KIND_BITS) if len(latest) else 0


@step
def _read_friends(context: Context, graph: Graph) -> None:
    """Being followed is not the user's choice, so a new account must follow only a few."""
    known = 0
    for relation in (TRUSTS, TRUSTED_BY):
        context.trustee_count = known
        people, weights, _ = entries(graph, relation, context.user)
        count = min(len(people), CONFIG.friend_limit)
        for at in range(count):
            entry = ((at + 1) * len(people)) // count - 1
            person = whole(people[entry])
            context.friends[known], context.friend_weights[known] = person, weights[entry]
            is_choosy = degree(graph, TRUSTS, person) <= CONFIG.choosy_follower
            is_welcome = relation == TRUSTS or is_choosy or is_established(graph, person)
            known += is_welcome and not is_blocked(graph, context.user, person)
    context.friend_count = known
