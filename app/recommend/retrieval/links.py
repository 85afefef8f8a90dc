"""Item-to-item scores: each of the user's items adds its links' weights to their targets.

Retrieval sums one mix of a link's lanes. All the lanes are then summed for the candidates alone.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from app.arrays import Floats, Ints
from app.data.likes import LIKE
from app.jit.borrowing import small_step, step, whole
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

# The lanes of a link. EASE is Steck's (2019) regression of each item on the others.
EASE = 0
LIKE_EASE = 1  # of likes on likes
TOGETHER = 2  # how many people met both, normalised
LEAN_EASE = 3  # EASE again, to be weighted by how far each rating is from the user's usual one
NEXT = 4  # a regression of each action on the fading ones before it
PREVIOUS = 5  # the same with time's arrow turned round
NEXT_COUNT = 6  # how many people met the target just after the source, normalised
PREVIOUS_COUNT = 7

LASTING, RECENT = range(2)  # the mixes
# An item's sums over the whole history, with order fading slowly, and its strongest single links.
# Then its sums over the latest actions, at the medium fade and at the fast one.
SUMS, PEAKS, MEDIUM_SUMS, FAST_SUMS, WIDTH = range(0, 5 * LANES, LANES)

FEWEST_LINKS = 12  # read for each item of a long history
_CAPACITY = CONFIG.link_budget + CONFIG.recent_link_budget + FEWEST_LINKS * CONFIG.history_limit
UNIT_FLOOR = 0.01
AHEAD = 2  # sources, whose links are being fetched
LINE_BYTES = 64


class Followed:
    lengths: Annotated[Ints, CONFIG.history_limit]  # how many links of each action were read
    # The items that they reach
    count: int
    items: Annotated[Ints, _CAPACITY + 1]
    scores: Annotated[Floats, 2, _CAPACITY]  # by mix
    units: Annotated[Floats, 2]  # take the best score of each mix to about 1
    # Room to work in
    hits: Annotated[Ints, CONFIG.most_links + 1]
    weights: Annotated[Floats, LANES]


@pinned
def follow_links(
    links: Links, contexts: Sequence[Context], sums: Floats, into: Sequence[Followed]
) -> None:
    """`sums` is two zeros for each item, and is left so."""
    context, found, count = contexts[0], into[0], np.uint64(0)
    _share_budgets(links, context, found.lengths[:])
    for at in range(context.length):
        coming, beyond = _extent(links, context, found, whole(at + AHEAD))
        for link in range(coming, beyond, LINE_BYTES // 4):
            prefetch(links.targets, link)
            prefetch(links.pulls, link)
        first, stop = _extent(links, context, found, at)
        source, interest = context.items[at], context.interests[at]
        if first == stop or interest == 0:
            continue
        targets, pulls = links.targets[first:stop], links.pulls[LASTING, first:stop]
        weight = interest * links.pull_scales[source, LASTING]
        for link in range(len(targets)):  # no lasting pull is 0, so a sum of 0 is an item's first
            target = np.uint32(targets[link])
            held, found.items[count] = sums[target, LASTING], targets[link]
            count += np.uint64(held == 0)
            sums[target, LASTING] = held + weight * np.float32(pulls[link])
        if at < context.recent_length:
            weight = interest * links.pull_scales[source, RECENT]
            weight *= context.recency[MEDIUM, at] + CONFIG.fast_share * context.recency[FAST, at]
            pulls = links.pulls[RECENT, first:stop]
            for link in range(len(targets)):
                sums[np.uint32(targets[link]), RECENT] += np.float32(weight) * pulls[link]

    for item in context.items[: context.length]:  # what the user has met must not set the units
        sums[item, LASTING] = sums[item, RECENT] = 0
    lasting = recent = np.float32(0)
    for at in range(count):
        own = sums[np.uint32(found.items[at])]
        found.scores[LASTING, at], found.scores[RECENT, at] = own[LASTING], own[RECENT]
        lasting, recent = max(lasting, own[LASTING]), max(recent, own[RECENT])
        own[LASTING] = own[RECENT] = 0
    found.count = whole(count)
    found.units[LASTING], found.units[RECENT] = (
        1 / (lasting + UNIT_FLOOR),
        1 / (recent + UNIT_FLOOR),
    )


@step
def sum_lanes(links: Links, context: Context, found: Followed, slots: Floats, into: Floats) -> None:
    """`slots[item, 0]` is the item's row of `into`, or 0 if it has none."""
    weights, hits = found.weights[:], found.hits[:]
    for at in range(context.length):
        coming, beyond = _extent(links, context, found, whole(at + AHEAD))
        for link in range(coming, beyond, LINE_BYTES // LANES):
            prefetch(links.steps, link * LANES)
        first, stop = _extent(links, context, found, at)
        targets, steps, count = links.targets[first:stop], links.steps[first:stop], np.uint64(0)
        for link in range(len(targets)):
            hits[count] = link
            count += np.uint64(slots[np.uint32(targets[link]), 0] > 0)
        if not count:
            continue
        interest, scales = context.interests[at], load(links.scales, context.items[at] * LANES)
        weights[EASE] = weights[TOGETHER] = interest
        weights[LIKE_EASE] = interest * (context.ratings[at] >= LIKE)
        weights[LEAN_EASE] = context.leans[at]
        for lane in range(NEXT, LANES):
            weights[lane] = interest * context.recency[SLOW, at]
        lasting = multiply(scales, load(weights, 0))
        medium = multiply(scales, repeat(interest * context.recency[MEDIUM, at]))
        fast = multiply(scales, repeat(interest * context.recency[FAST, at]))
        is_recent = at < context.recent_length
        for hit in range(count):
            place = np.uint32(hits[hit])
            own = into[np.uint32(slots[np.uint32(targets[place]), 0])]
            lanes = load_bytes(steps, whole(place) * LANES)
            gain = multiply(lanes, lasting)
            store(own, SUMS, add(gain, load(own, SUMS)))
            store(own, PEAKS, maximum(gain, load(own, PEAKS)))
            if is_recent:
                store(own, MEDIUM_SUMS, multiply_add(lanes, medium, load(own, MEDIUM_SUMS)))
                store(own, FAST_SUMS, multiply_add(lanes, fast, load(own, FAST_SUMS)))


@step
def _share_budgets(links: Links, context: Context, lengths: Ints) -> None:
    """From the oldest action on, so that the newest get what is left over."""
    for item in context.items[: context.length]:
        prefetch(links.starts, item)
        prefetch(links.scales, item * LANES)
    left, recent_left = CONFIG.link_budget, CONFIG.recent_link_budget
    for at in range(context.length - 1, -1, -1):
        item = context.items[at]
        held = links.starts[item + 1] - links.starts[item] if item < len(links.scales) else 0
        length = min(held, max(left // (at + 1), FEWEST_LINKS))
        more = min(held - length, recent_left // (at + 1)) if at < context.recent_length else 0
        left, recent_left, lengths[at] = left - length, recent_left - more, length + more


@small_step
def _extent(links: Links, context: Context, found: Followed, at: int) -> tuple[int, int]:
    if at >= context.length or context.items[at] >= len(links.scales):
        return 0, 0
    first, stop = links.starts[context.items[at]], links.starts[context.items[at] + 1]
    return first, min(first + found.lengths[at], stop)
