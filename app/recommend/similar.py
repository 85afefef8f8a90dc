"""People like a user."""

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import (
    ACTIONS,
    BLOCKED_BY,
    BLOCKS,
    RATED,
    TRUSTED_BY,
    TRUSTS,
    Graph,
    degree,
    row,
)
from app.data.rows import read_row
from app.jit.borrowing import borrowed, whole
from app.jit.compiled import kernel
from app.recommend.pipeline import NO_ROWS, Query, Recommender
from app.recommend.retrieval import neighbours

EXTRA_PEOPLE = 100
NEWER_PEOPLE = 500
RATINGS_COMPARED = 2500  # of each person, the highest rows


def similar_users(
    recommender: Recommender, graph: Graph, user: int, count: int, mean_rating: float
) -> tuple[Ints, Floats]:
    """Whom to follow: people who rate alike or whom friends know, and failing that the notable."""
    recommender.read(None, graph, user)
    recommender.retrieve(graph, user, Query(0, candidates=NO_ROWS))
    ranker, tally = recommender.ranker, recommender.evidence.neighbours.ties
    used = slice(1, tally.rows[0] + 1)
    people, ties = tally.rows[used], tally.sums[used].T
    shares = ties / (ties.max(axis=1, keepdims=True, initial=0) + np.float32(1e-9))
    known = 0.1 * shares[neighbours.FRIENDS_OF_FRIENDS] + 0.05 * shares[neighbours.FOLLOWERS]
    linked = [read_row(graph, relation, user)[0] for relation in (TRUSTS, BLOCKS, BLOCKED_BY)]
    barred = np.append(np.concatenate(linked), np.int32(user))
    order = np.argsort(-(0.2 * shares[neighbours.CO_ACTORS] + known), kind="stable")
    order = order[~np.isin(people[order], barred)][: count + EXTRA_PEOPLE]
    people, known = people[order], known[order]

    if len(people) < count + EXTRA_PEOPLE:
        # Rows newer than the training come last; with no training, they are everyone.
        newer = len(ranker.factors.person_places) + np.arange(count + NEWER_PEOPLE, dtype=np.int32)
        for others in (ranker.notable_users[: count + len(barred) + EXTRA_PEOPLE], newer):
            people = np.append(people, others[~np.isin(others, np.append(barred, people))])
    scores = _agreements(graph, user, people, mean_rating)
    scores[: len(known)] += known
    return _best(people[np.isfinite(scores)], scores[np.isfinite(scores)], count)


def _best(rows: Ints, scores: Floats, count: int) -> tuple[Ints, Floats]:
    order = np.lexsort((rows, -scores))[:count]
    return rows[order], scores[order]


@kernel
def _agreements(graph: Graph, user: int, people: Ints, mean: float) -> Floats:
    """A cosine of what two people rated, in which opposite opinions count against.

    Followers break ties. Someone with no ratings and no edges is gone, and gets −∞.
    """
    graph = borrowed(graph)
    items, ratings = row(graph, RATED, user)
    scores = np.empty(len(people), np.float32)
    for at in range(len(people)):
        person = whole(people[at])
        others, opinions = row(graph, RATED, person)
        own, theirs = max(len(items) - RATINGS_COMPARED, 0), max(len(others) - RATINGS_COMPARED, 0)
        total = 0.0
        while own < len(items) and theirs < len(others):
            item, other = items[own], others[theirs]
            if item == other:
                agrees = (ratings[own] >= mean) == (opinions[theirs] >= mean)
                total += 1.0 if agrees else -0.5
            own += item <= other
            theirs += other <= item
        followers = len(row(graph, TRUSTED_BY, person)[0])
        standing = followers / (followers + 50) + 0.1 * len(others) / (len(others) + 50)
        scores[at] = total / np.sqrt((len(items) + 2) * (len(others) + 2)) + 0.01 * standing
        if degree(graph, ACTIONS, person) + followers + len(row(graph, TRUSTS, person)[0]) == 0:
            scores[at] = -np.inf
    return scores
