"""Items like an item, and people like a user."""

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import CATEGORIES, RATED, RATERS, TRUSTED_BY, TRUSTS, UNKNOWN, Graph, row
from app.data.rows import read_row
from app.jit.borrowing import borrowed, whole
from app.jit.compiled import kernel
from app.rating.factors import FactorModel
from app.recommend import signals as signal
from app.recommend.lists import NO_ROWS, Query, rank
from app.recommend.ranker import Ranker
from app.recommend.workspace import workspace

# What a user who likes one item alone would be shown, with popularity mostly taken back out.
_SIMILARITY = signal.linear_blend(
    {
        signal.TASTE_COSINE: 1.0,
        signal.PULL_SHARE: 0.3,
        signal.LIKE_PULL_SHARE: 0.3,
        signal.VOTE_SHARES + signal.CO_RATERS: 0.3,
        signal.CATEGORY_MATCH: 0.5,
        signal.POPULARITY: 0.01,
    }
)[0, : signal.SIGNAL_COUNT]
EXTRA_ITEMS = 150  # scored beyond those asked for
EXTRA_PEOPLE = 100
NEWER_PEOPLE = 500
RATINGS_COMPARED = 2500  # of each person, the highest rows
CATEGORY_MEMBERS = 50


def similar_items(
    ranker: Ranker, model: FactorModel, graph: Graph, item: int, count: int
) -> tuple[Ints, Floats]:
    """An item of which nothing is known gets the popular list, with scores of zero."""
    query = Query(count, excluded=np.array([item], np.int32))
    categories = read_row(graph, CATEGORIES, int(item))[0]
    if not len(categories) and not len(read_row(graph, RATERS, int(item))[0]):
        items = rank(ranker, model, graph, UNKNOWN, query)[0]
        return items, np.zeros(len(items), np.float32)
    query = query._replace(count=count + EXTRA_ITEMS, novelty=0.3)
    items, numbers, _ = rank(ranker, model, graph, UNKNOWN, query, seed=item, oversampling=1)
    if len(categories):  # the only lead to an item with few ratings
        query = query._replace(
            count=CATEGORY_MEMBERS,
            category=categories[0],
            excluded=np.append(items, query.excluded),
        )
        members, member_numbers, _ = rank(
            ranker, model, graph, UNKNOWN, query, seed=item, oversampling=1
        )
        items, numbers = np.append(items, members), np.hstack([numbers, member_numbers])
    return _best(items, _SIMILARITY @ numbers[2:], count)


def similar_users(
    ranker: Ranker, model: FactorModel, graph: Graph, user: int, count: int
) -> tuple[Ints, Floats]:
    """Whom to follow: people who rate alike or whom friends know, and failing that the notable."""
    rank(ranker, model, graph, user, Query(0, candidates=NO_ROWS))
    work = workspace.work
    people, ties = work.people[: work.people_count], work.ties[:, : work.people_count]
    shares = ties / (ties.max(axis=1, keepdims=True, initial=0) + np.float32(1e-9))
    known = 0.1 * shares[signal.FRIENDS_OF_FRIENDS] + 0.05 * shares[signal.FOLLOWERS]
    barred = np.append(read_row(graph, TRUSTS, int(user))[0], np.int32(user))
    order = np.argsort(-(0.2 * shares[signal.CO_RATERS] + known), kind="stable")
    order = order[~np.isin(people[order], barred)][: count + EXTRA_PEOPLE]
    people, known = people[order], known[order]

    if len(people) < count + EXTRA_PEOPLE:
        # Rows newer than the training come last; with no training, they are everyone.
        newer = len(ranker.person_places) + np.arange(count + NEWER_PEOPLE, dtype=np.int32)
        for others in (ranker.notable_users[: count + len(barred) + EXTRA_PEOPLE], newer):
            people = np.append(people, others[~np.isin(others, np.append(barred, people))])
    scores = _agreements(graph, int(user), people, model.mean)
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
        if len(others) + followers + len(row(graph, TRUSTS, person)[0]) == 0:
            scores[at] = -np.inf
    return scores
