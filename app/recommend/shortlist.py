"""Chooses the eligible items that are worth scoring."""

from typing import NamedTuple

import numpy as np

from app.arrays import Ints, Longs
from app.data.graph import CATEGORIES, DISMISSED, MEMBERS, RATED, Graph, borrow_row
from app.jit.borrowing import flag, step, whole
from app.recommend.history import rater_count
from app.recommend.ranker import Ranker
from app.recommend.signals import (
    CLOSE_FRIENDS,
    CO_RATERS,
    FRIENDS_OF_FRIENDS,
    LIKED_SHARE,
    TRAITS,
)
from app.recommend.tally import rough_order
from app.recommend.workspace import CO_RATER_STEPS, POOL_LIMIT, Work

VOTED_SHARE = 0.35  # of a shortlist, for what the people around the user rated
NEWCOMER_COUNT = 4  # for items newer than the training, and for each favourite category
FAVOURITE_CATEGORIES = 2
LATEST_MEMBERS = 128  # of a favourite category, searched for unrated items
SCAN_LIMIT = 4096


class Shortlist(NamedTuple):
    items: Ints  # the first `work.taken_count` are filled
    marks: Longs
    category: int


@step
def bar_items(work: Work, graph: Graph, user: int, excluded: Ints, marks: Longs) -> None:
    work.taken_count = 0
    rated, dismissed = borrow_row(graph, RATED, user)[0], borrow_row(graph, DISMISSED, user)[0]
    for barred in (rated, dismissed, excluded):
        for item in barred:
            if 0 <= item < len(marks):
                marks[item] = work.stamp


@step
def is_eligible(work: Work, graph: Graph, shortlist: Shortlist, item: int) -> bool:
    """Every item of every list passes this gate."""
    if not (0 <= item < len(graph.listable) and graph.listable[item]):
        return False
    fits = shortlist.category < 0
    if not fits:
        for category in borrow_row(graph, CATEGORIES, item)[0]:
            fits |= category == shortlist.category
    return fits and bool(shortlist.marks[item] != work.stamp)


@step
def offer(
    work: Work, graph: Graph, shortlist: Shortlist, pool: Ints, quota: int, by_promise: bool
) -> None:
    """Take the first eligible items of the pool, as it stands or by `work.promise`."""
    stop = min(work.taken_count + quota, len(shortlist.items))
    if by_promise and len(pool) and work.taken_count < stop:
        rough_order(work, work.promise[: len(pool)])
    for at in range(len(pool)):
        if work.taken_count >= stop:
            break
        item = whole(pool[work.order[at] if by_promise else at])
        if is_eligible(work, graph, shortlist, item):
            shortlist.marks[item], shortlist.items[work.taken_count] = work.stamp, item
            work.taken_count += 1


@step
def fill_shortlist(
    work: Work, graph: Graph, shortlist: Shortlist, ranker: Ranker, novelty: float
) -> None:
    """Draw on the likeliest sources first, and on the rest only while there is room."""
    size, promise = len(shortlist.items), work.promise
    popular, head_size = ranker.popular, ranker.head.shape[1]
    by_promise, in_order = flag(True), flag(False)
    members = borrow_row(graph, MEMBERS, shortlist.category)[0]
    is_narrow = shortlist.category >= 0 and len(members) <= size
    if not is_narrow:
        votes, units = work.votes, work.vote_units
        for at in range(work.voted_count):
            promise[at] = (
                votes[CO_RATERS, at] * units[CO_RATERS]
                + votes[CLOSE_FRIENDS, at] * units[CLOSE_FRIENDS]
                + votes[FRIENDS_OF_FRIENDS, at] * units[FRIENDS_OF_FRIENDS]
            )
        voted = work.voted[: work.voted_count]
        worth = 1.0 if work.friend_count else ranker.co_rater_steps / CO_RATER_STEPS
        offer(work, graph, shortlist, voted, int(VOTED_SHARE * worth * size), by_promise)

        unrated = work.pool[: _pool_unrated(work, graph)]
        quota = whole(NEWCOMER_COUNT)
        offer(work, graph, shortlist, unrated, 2 * quota, by_promise)
        newest = min(len(popular) + SCAN_LIMIT, len(graph.listable))
        newer = work.pool[
            : _pool_supported(work, graph, shortlist, popular[:0], len(popular), newest)
        ]
        offer(work, graph, shortlist, newer, quota, by_promise)

        _weigh_head(work, ranker, np.float32(novelty))
        offer(work, graph, shortlist, popular[:head_size], size, by_promise)

    if shortlist.category < 0:
        offer(work, graph, shortlist, popular, size, in_order)
    if work.taken_count < size:
        first = 0 if shortlist.category >= 0 else len(popular)
        last = len(members) if shortlist.category >= 0 else len(graph.listable)
        rest = work.pool[: _pool_supported(work, graph, shortlist, members, first, last)]
        offer(work, graph, shortlist, rest, size, by_promise)


@step
def _weigh_head(work: Work, ranker: Ranker, novelty: np.float32) -> None:
    """Fill in each head item's promise. Plain locals and two loops let the second vectorise."""
    promise, matches, pulls = work.promise[: ranker.head.shape[1]], work.matches[:], work.pulls[:]
    match_unit, pull_unit = work.match_unit, work.pull_unit
    for place in range(len(promise)):
        promise[place] = ranker.traits[place, LIKED_SHARE - TRAITS]
    for place in range(len(promise)):
        personal = matches[place] * match_unit + pulls[place] * pull_unit
        obscurity = np.float32(np.int32(place + 20)) / np.float32(100)
        lean = np.float32(1) + novelty * (obscurity - np.float32(1))
        liked = promise[place] + np.float32(0.2)
        promise[place] = (personal + np.float32(0.02) / obscurity) * lean * liked


@step
def _pool_unrated(work: Work, graph: Graph) -> int:
    """The latest items that nobody has rated in the user's favourite categories."""
    rough_order(work, work.leanings[: work.category_count])
    count = 0
    for place in range(min(work.category_count, FAVOURITE_CATEGORIES)):
        favourite = work.order[place]
        members = borrow_row(graph, MEMBERS, whole(work.categories[favourite]))[0]
        for age in range(min(len(members), LATEST_MEMBERS)):
            item = whole(members[len(members) - 1 - age])
            work.pool[count], work.promise[count] = item, work.leanings[favourite]
            count += rater_count(graph, item) == 0
    return count


@step
def _pool_supported(
    work: Work, graph: Graph, shortlist: Shortlist, items: Ints, first: int, last: int
) -> int:
    """The eligible of `items[first:last]`, or with no items of those rows, by their approval."""
    pool, promise, count, floor = work.pool, work.promise, 0, -1.0
    for at in range(first, last):
        item = whole(items[at] if len(items) else at)
        if not is_eligible(work, graph, shortlist, item):
            continue
        raters = rater_count(graph, item)
        approvals = (graph.item_totals[item] - raters * work.origin) * work.slope
        pool[count], promise[count] = item, np.sqrt(max(approvals - raters / 2, 0.0))
        count += promise[count] > floor
        if count == POOL_LIMIT:  # keep the better half, which is longer than any page
            rough_order(work, promise[:count])
            floor = promise[work.order[count // 2]]
            for place in range(count // 2, count):
                promise[work.order[place]] = -1
            count = 0
            for place in range(POOL_LIMIT):
                pool[count], promise[count] = pool[place], promise[place]
                count += promise[count] >= 0
    return count
