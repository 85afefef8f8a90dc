"""Item-to-item scores: each of the user's items adds its links' weights to their targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Floats
from app.data.likes import LIKE
from app.jit.borrowing import borrowed, small_step, step, whole
from app.jit.lanes import (
    LANES,
    add,
    load,
    load_bytes,
    maximum,
    multiply,
    multiply_add,
    prefetch,
    repeat,
    store,
)
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.context import FAST, MEDIUM, SLOW, Context
from app.recommend.ranker import Links
from app.recommend.tally import Tally, enter, find_units, reset

# The lanes of a link. EASE is Steck's (2019) regression of each item on the others.
EASE = 0
LIKE_EASE = 1  # of likes on likes
TOGETHER = 2  # how many people met both, normalised
LEAN_EASE = 3  # EASE again, to be weighted by how far each rating is from the user's usual one
NEXT = 4  # a regression of each action on the fading ones before it
PREVIOUS = 5  # the same with time's arrow turned round
NEXT_COUNT = 6  # how many people met the target just after the source, normalised
PREVIOUS_COUNT = 7

FEWEST_LINKS = 12  # read for each item of a long history
LASTING_CAPACITY = CONFIG.link_budget + FEWEST_LINKS * CONFIG.history_limit
UNIT_FLOOR = 0.002


class LinkScores(NamedTuple):
    lasting: Tally  # over the whole history, with order fading slowly: the sums, then the peaks
    recent: Tally  # all lanes at the medium fade, then all at the fast one
    units: Floats  # for those three sets of lanes; then room to work in


@pinned
def follow_links(links: Links, contexts: Sequence[Context], scores: LinkScores) -> None:
    _follow(borrowed(links), contexts[0], borrowed(scores))


@step
def _follow(links: Links, context: Context, scores: LinkScores) -> None:
    lasting, recent, weights = scores.lasting, scores.recent, scores.units[3]
    reset(lasting)
    used, left = whole(0), CONFIG.link_budget
    for at in range(context.length - 1, -1, -1):
        source, interest = context.items[at], context.interests[at]
        first, count = _extent(links, whole(source), max(left // (at + 1), FEWEST_LINKS))
        if count == 0:
            continue
        left -= count
        coming = _extent(links, whole(context.items[max(at - 2, 0)]), FEWEST_LINKS)[0]
        for line in range(3):  # the processor finds the rest by itself
            prefetch(links.steps, (coming + line * LANES) * LANES)
            prefetch(links.targets, coming + line * 2 * LANES)
        weights[EASE] = weights[TOGETHER] = interest
        weights[LIKE_EASE] = interest * (context.ratings[at] >= LIKE)
        weights[LEAN_EASE] = context.leans[at]
        for lane in range(NEXT, LANES):
            weights[lane] = interest * context.recency[SLOW, at]
        scales = multiply(load(weights, 0), load(links.scales, source * LANES))
        for link in range(first, first + count):
            slot, used = enter(lasting, used, links.targets[np.uint64(link)])
            gain, offset = multiply(load_bytes(links.steps, link * LANES), scales), 2 * LANES * slot
            store(lasting.sums, offset, add(gain, load(lasting.sums, offset)))
            store(lasting.sums, offset + LANES, maximum(gain, load(lasting.sums, offset + LANES)))
    lasting.rows[0] = used

    reset(recent)
    used, left = whole(0), CONFIG.recent_link_budget
    for at in range(context.recent_length - 1, -1, -1):
        source, interest = context.items[at], context.interests[at]
        first, count = _extent(links, whole(source), left // (at + 1) if interest else 0)
        if count == 0:
            continue
        left -= count
        scales = load(links.scales, source * LANES)
        medium = multiply(scales, repeat(interest * context.recency[MEDIUM, at]))
        fast = multiply(scales, repeat(interest * context.recency[FAST, at]))
        for link in range(first, first + count):
            slot, used = enter(recent, used, links.targets[np.uint64(link)])
            steps, offset = load_bytes(links.steps, link * LANES), 2 * LANES * slot
            store(recent.sums, offset, multiply_add(steps, medium, load(recent.sums, offset)))
            offset += LANES
            store(recent.sums, offset, multiply_add(steps, fast, load(recent.sums, offset)))
    recent.rows[0] = used

    for at in range(context.length):  # what the user has met must not set the units
        item = context.items[at]
        store(lasting.sums, lasting.slots[item] * 2 * LANES, repeat(0.0))
        store(recent.sums, recent.slots[item] * 2 * LANES, repeat(0.0))
        store(recent.sums, recent.slots[item] * 2 * LANES + LANES, repeat(0.0))
    for part in range(3):
        find_units(recent if part else lasting, LANES * (part == 2), UNIT_FLOOR, scores.units[part])


@small_step
def _extent(links: Links, item: int, limit: int) -> tuple[int, int]:
    if item >= len(links.scales):
        return 0, 0
    return links.starts[item], min(links.starts[item + 1] - links.starts[item], limit)
