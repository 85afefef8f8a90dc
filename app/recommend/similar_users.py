"""Whom to follow: people who pick alike or whom friends know, and who are still there.

One private item in common counts for nothing: not in a score, and not in who is considered.
"""

import numpy as np

from app.arrays import Doubles, Floats, Ints, Longs
from app.data.graph import (
    ACTIONS,
    BLOCKED_BY,
    BLOCKS,
    DAY,
    KIND_BITS,
    KIND_MASK,
    NEVER,
    RATING,
    TRUSTED_BY,
    TRUSTS,
    Graph,
    degree,
    entries,
)
from app.data.likes import LIKE
from app.data.rows import read_entries, read_row
from app.jit.borrowing import borrowed, step, whole
from app.jit.compiled import kernel
from app.rating.standing import count_established
from app.recommend.config import CONFIG
from app.recommend.retrieval import neighbours
from app.recommend.sorting import best_places
lazy from app.recommend.orders import Audience

EXTRA_PEOPLE = 100
NEWER_PEOPLE = 500
ACTIONS_COMPARED = 2500  # of each person, the newest
FOLLOWERS_COUNTED = 200
FEWEST_SHARED = 2
HALF_PRESENT_MONTHS = 6
LEAST_PRESENCE = 0.01


def similar_users(audience: Audience, count: int) -> tuple[Ints, Floats]:
    recommender, graph, user = audience.recommender, audience.live.graph, audience.user
    audience.read()
    ranker, context, wanted = recommender.ranker, recommender.context[0], count + EXTRA_PEOPLE
    walked = ranker.site._replace(walk_steps=CONFIG.walk_steps)
    neighbours.find_neighbours(graph, walked, recommender.context, recommender.neighbours)
    is_open, now = np.ones(len(graph.patches), np.bool_), audience.now()
    is_open[user] = False
    for relation in (TRUSTS, BLOCKS, BLOCKED_BY):
        is_open[read_row(graph, relation, user)[0]] = False

    def presence(people: Ints) -> Floats:
        """By whole months, so that a score does not tell when someone last acted."""
        times = _last_times(graph, people)
        months = (now - np.maximum(times, ranker.site.undated_until)).clip(0) // (30 * DAY)
        fading = (times != NEVER) / (1 + (months / HALF_PRESENT_MONTHS) ** 2)
        return np.asarray(np.maximum(fading, LEAST_PRESENCE), np.float32)

    def strongest(people: Ints, ties: Floats | Doubles) -> Ints:
        kept = (ties > 0) & is_open.take(people)
        people = people[kept]
        return people[best_places(ties[kept] * presence(people), wanted)]

    tally = recommender.neighbours.ties
    around, ties = tally.rows[1 : tally.rows[0] + 1], tally.sums[1 : tally.rows[0] + 1].T
    circles = ties[neighbours.FRIENDS_OF_FRIENDS], ties[neighbours.FOLLOWERS]
    second, followers = (one / (one.max(initial=0) + np.float32(1e-9)) for one in circles)
    known = 0.1 * second + 0.05 * followers
    notable = ranker.notable_users
    notable = strongest(
        notable, np.reciprocal(np.arange(len(notable)) + EXTRA_PEOPLE, dtype=np.float32)
    )
    if len(notable) < wanted:
        # Rows newer than the training come last; with no training, they are everyone.
        newer = len(ranker.factors.person_places) + np.arange(count + NEWER_PEOPLE, dtype=np.int32)
        notable = np.append(notable, newer[is_open.take(newer, mode="clip")])
    anyway = np.append(strongest(around, known), notable)
    people, firsts = np.unique(
        np.append(anyway, strongest(around, ties[neighbours.CO_ACTORS])), return_index=True
    )

    opinions = _opinions(graph, user, min(float(context["usual_rating"]), LIKE))
    is_public = bool(context["public_ratings"])
    agreements, standings = _compare(graph, *opinions, is_public, people)
    scores = agreements + 0.01 * standings
    scores += np.append(np.float32(0), known)[tally.slots.take(people, mode="clip")]
    scores *= np.where(scores > 0, presence(people), 1)
    is_shown = (standings >= 0) & ((agreements > 0) | (firsts < len(anyway)))
    best = best_places(scores[is_shown], count)
    return people[is_shown][best], scores[is_shown][best]


def _opinions(graph: Graph, user: int, usual: float) -> tuple[Floats, int, float]:
    """Per item, 1 for the user's usual rating or more, −1 for less, and 0 if it was not met."""
    items, ratings, _ = read_entries(graph, ACTIONS, user)
    opinions = np.zeros(len(graph.listable), np.float32)
    opinions[items] = np.where(ratings >= usual, 1, -1)
    return opinions, len(items), usual


@kernel
def _last_times(graph: Graph, people: Ints) -> Longs:
    times = np.empty(len(people), np.int64)
    for at in range(len(people)):
        stamps = entries(borrowed(graph), ACTIONS, whole(people[at]))[2]
        times[at] = stamps[-1] >> KIND_BITS if len(stamps) else NEVER
    return times


@kernel
def _compare(
    graph: Graph, opinions: Floats, length: int, usual: float, is_public: bool, people: Ints
) -> tuple[Floats, Floats]:
    """A cosine of what two people met, in which opposite opinions count against; and standing."""
    graph = borrowed(graph)
    agreements, standings = np.empty(len(people), np.float32), np.empty(len(people), np.float32)
    for at in range(len(people)):
        person = whole(people[at])
        total = _agreement(graph, borrowed(opinions), usual, is_public, person)
        agreements[at] = total / np.sqrt((length + 2) * (degree(graph, ACTIONS, person) + 2))
        standings[at] = _standing(graph, person)
    return agreements, standings


@step
def _agreement(graph: Graph, opinions: Floats, usual: float, is_public: bool, person: int) -> float:
    items, ratings, stamps = entries(graph, ACTIONS, person)
    first = max(len(items) - ACTIONS_COMPARED, 0)
    items, ratings, stamps = items[first:], ratings[first:], stamps[first:]
    public = private = private_count = np.float32(0)
    for at in range(len(items)):  # without branches, none of which could be foreseen
        opinion = opinions[np.uint32(items[at])]
        accord = opinion if ratings[at] >= usual else -opinion
        agreement = np.float32(0.75) * accord + np.float32(0.25) * abs(opinion)  # 1, −½ or 0
        is_shown = np.float32(is_public & (stamps[at] & KIND_MASK == RATING))
        public += is_shown * agreement
        private += agreement - is_shown * agreement
        private_count += abs(opinion) - is_shown * abs(opinion)
    return float(public + private * (private_count >= FEWEST_SHARED))


@step
def _standing(graph: Graph, person: int) -> float:
    """From 0 to about 1, or −1 for someone with no actions and no edges, who is gone."""
    followers, actions = entries(graph, TRUSTED_BY, person)[0], degree(graph, ACTIONS, person)
    if actions + len(followers) + degree(graph, TRUSTS, person) == 0:
        return -1.0
    counted = count_established(graph, followers[:FOLLOWERS_COUNTED])
    return counted / (counted + 50) + 0.1 * actions / (actions + 50)
