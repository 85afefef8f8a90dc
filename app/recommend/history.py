"""A bounded reading of what one user rated, whom they know and which categories they lean to."""

import numpy as np

from app.arrays import Longs
from app.data.graph import CATEGORIES, RATED, RATERS, TRUSTED_BY, TRUSTS, Graph, borrow_row
from app.jit.borrowing import small_step, step, whole
from app.recommend.tally import enter
from app.recommend.workspace import CATEGORY_LIMIT, FRIEND_LIMIT, HISTORY_LIMIT, Work

FULL_INTEREST = 2 / 3  # the approval of three stars out of five


@small_step
def approval(work: Work, rating: float) -> np.float32:
    return (np.float32(rating) - work.origin) * work.slope


@small_step
def interest(approved: np.float32) -> np.float32:
    """How far a rating asks for more of the same: not at all at the bottom of the scale."""
    return min(max(approved * np.float32(1 / FULL_INTEREST), np.float32(0)), np.float32(1))


@small_step
def rater_count(graph: Graph, item: int) -> int:
    return len(borrow_row(graph, RATERS, item)[0])


@step
def read_history(work: Work, graph: Graph, user: int, seed: int) -> None:
    """A `seed` item stands for a user who likes that item alone."""
    rated, ratings = borrow_row(graph, RATED, user)
    work.rated_count = count = 1 if seed >= 0 else min(len(rated), HISTORY_LIMIT)
    for at in range(count):
        entry = ((at + 1) * len(rated)) // count - 1
        work.rated[at] = seed if seed >= 0 else rated[entry]
        work.approvals[at] = np.float32(1) if seed >= 0 else approval(work, ratings[entry])
        work.interests[at] = interest(work.approvals[at])
        work.rater_counts[at] = rater_count(graph, whole(work.rated[at]))

    known = 0
    for relation in (TRUSTS, TRUSTED_BY):
        work.trustee_count = known
        people, weights = borrow_row(graph, relation, user)
        count = min(len(people), FRIEND_LIMIT)
        for at in range(count):
            entry = ((at + 1) * len(people)) // count - 1
            work.friends[known], work.friend_weights[known] = people[entry], weights[entry]
            known += 1
    work.friend_count = known


@step
def read_leanings(work: Work, graph: Graph, slots: Longs) -> None:
    categories, leanings, count = work.categories[:], work.leanings, whole(0)
    leanings[0] = 0
    for at in range(work.rated_count):
        for category in borrow_row(graph, CATEGORIES, whole(work.rated[at]))[0]:
            if count < CATEGORY_LIMIT:
                slot, count = enter(work.stamp, slots, categories, count, category)
                leanings[slot] += work.interests[at] * work.approvals[at]
                leanings[count] = 0
    squares = 0.25  # so that one lukewarm rating is not a full leaning
    for slot in range(count):
        squares += leanings[slot] * leanings[slot]
    for slot in range(count):
        leanings[slot] /= np.sqrt(squares)
    work.category_count = count
