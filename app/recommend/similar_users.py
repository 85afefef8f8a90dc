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
from app.recommend.retrieval import neighbours
from app.recommend.sorting import best_places
lazy from app.recommend.orders import Audience
lazy from app.recommend.pipeline import NO_ROWS, Query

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
    recommender.retrieve(graph, user, Query(0, candidates=NO_ROWS))
    ranker, context, wanted = recommender.ranker, recommender.context[0], count + EXTRA_PEOPLE
    linked = [read_row(graph, relation, user)[0] for relation in (TRUSTS, BLOCKS, BLOCKED_BY)]
    barred, now = np.append(np.concatenate(linked), np.int32(user)), audience.now()

    def presence(people: Ints) -> Floats:
        """By whole months, so that a score does not tell when someone last acted."""
        times = _last_times(graph, people)
        months = (now - np.maximum(times, ranker.site.undated_until)).clip(0) // (30 * DAY)
        fading = (times != NEVER) / (1 + (months / HALF_PRESENT_MONTHS) ** 2)
        return np.asarray(np.maximum(fading, LEAST_PRESENCE), np.float32)

    def strongest(people: Ints, ties: Floats | Doubles) -> Ints:
        is_open = (ties > 0) & ~np.isin(people, barred)
        people = people[is_open]
        return people[best_places(ties[is_open] * presence(people), wanted)]

    tally = recommender.neighbours.ties
    around, ties = tally.rows[1 : tally.rows[0] + 1], tally.sums[1 : tally.rows[0] + 1].T
    shares = ties / (ties.max(axis=1, keepdims=True, initial=0) + np.float32(1e-9))
    known = 0.1 * shares[neighbours.FRIENDS_OF_FRIENDS] + 0.05 * shares[neighbours.FOLLOWERS]
    notable = ranker.notable_users
    notable = strongest(
        notable, np.reciprocal(np.arange(len(notable)) + EXTRA_PEOPLE, dtype=np.float32)
    )
    if len(notable) < wanted:
        # Rows newer than the training come last; with no training, they are everyone.
        newer = len(ranker.factors.person_places) + np.arange(count + NEWER_PEOPLE, dtype=np.int32)
        notable = np.append(notable, newer[~np.isin(newer, barred)])
    anyway = np.union1d(strongest(around, known), notable)
    people = np.union1d(anyway, strongest(around, ties[neighbours.CO_ACTORS]))

    opinions = _opinions(graph, user, min(float(context["usual_rating"]), LIKE))
    is_public = bool(context["public_ratings"])
    agreements, standings = _compare(graph, *opinions, is_public, people)
    scores = agreements + 0.01 * standings
    _, here, there = np.intersect1d(people, around, assume_unique=True, return_indices=True)
    scores[here] += known[there]
    scores *= np.where(scores > 0, presence(people), 1)
    is_shown = (standings >= 0) & ((agreements > 0) | np.isin(people, anyway))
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
    public, private, private_count = 0.0, 0.0, 0
    for at in range(max(len(items) - ACTIONS_COMPARED, 0), len(items)):
        if opinions[items[at]]:
            agreement = 1.0 if (opinions[items[at]] > 0) == (ratings[at] >= usual) else -0.5
            if is_public and stamps[at] & KIND_MASK == RATING:
                public += agreement
            else:
                private += agreement
                private_count += 1
    return public + private * (private_count >= FEWEST_SHARED)


@step
def _standing(graph: Graph, person: int) -> float:
    """From 0 to about 1, or −1 for someone with no actions and no edges, who is gone."""
    followers, actions = entries(graph, TRUSTED_BY, person)[0], degree(graph, ACTIONS, person)
    if actions + len(followers) + degree(graph, TRUSTS, person) == 0:
        return -1.0
    counted = count_established(graph, followers[:FOLLOWERS_COUNTED])
    return counted / (counted + 50) + 0.1 * actions / (actions + 50)
