"""Features from the retrieval models."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats, Ints
from app.jit.borrowing import small_step, step, whole
from app.jit.lanes import LANES, add, inverse_root, load, maximum, multiply, prefetch, repeat, store
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.context import Context
from app.recommend.features.declared import Features
from app.recommend.ranker import ACTOR_ACTIVITY, REPEAT_RATE, VECTOR_LENGTH, Factors, Links
from app.recommend.retrieval import links as link
from app.recommend.retrieval import neighbours as circle
from app.recommend.retrieval import votes as vote
from app.recommend.retrieval.factors import Taste, dot, fetch_vector, place_of
from app.recommend.retrieval.selection import Evidence

LINEAR_BELOW = 0.005
BROAD, MIDDLE = 16, 48  # dimensions
SUMS_WIDTH = link.WIDTH + vote.WIDTH


@pinned
def describe_evidence(
    factors: Factors,
    links: Links,
    contexts: Sequence[Context],
    evidence: Evidence,
    slots: Floats,
    sums: Floats,
    items: Ints,
    rows: Sequence[Features],
) -> None:
    """`slots` is two zeros for each item, and is left so. `sums` has a row more than `items`."""
    context, followed, votes = contexts[0], evidence.links[0], evidence.votes[0]
    for offset in range(0, sums.size, LANES):
        store(sums, offset, repeat(0.0))
    for at in range(len(items)):
        prefetch(factors.item_places, items[at])
        slots[items[at], 0] = at + 1
    for item in context.items[: context.length]:  # they would be evidence for themselves
        slots[item, 0] = 0
    link.sum_lanes(links, context, followed, slots, sums)
    vote.sum_votes(votes, slots, sums, whole(link.WIDTH))
    for at in range(len(items)):
        slots[items[at], 0] = 0
        _describe_links(links, followed, sums[at + 1], sums[0], rows[at])
        _describe_votes(votes, sums[at + 1, link.WIDTH :], sums[0], rows[at])
    _describe_taste(factors, context, evidence.taste[0], items, rows)


@small_step
def _root(value: np.float32) -> np.float32:
    """Keeps the sign, and is linear near 0."""
    return np.float32(value / np.sqrt(abs(value) + np.float32(LINEAR_BELOW)))


@small_step
def _partial_dot(left: Floats, right: Floats, first: int, stop: int) -> np.float32:
    product = np.float32(0)
    for k in range(stop - first):
        product += left[np.uint32(first + k)] * right[np.uint32(first + k)]
    return product


@step
def _describe_taste(
    factors: Factors, context: Context, taste: Taste, items: Ints, rows: Sequence[Features]
) -> None:
    lasting, recent = taste.lasting[:], taste.recent[:]
    strength = np.log(taste.lasting_length + np.float32(0.01))
    drift = np.float32(1) - dot(lasting, recent) / (taste.lasting_length * taste.recent_length)
    unit = taste.unit / taste.lasting_length if taste.count else np.float32(0)
    last = place_of(factors.item_places, whole(context.items[0]) if context.recent_length else -1)
    for at in range(len(items)):
        coming = place_of(factors.item_places, whole(items[min(at + 3, len(items) - 1)]))
        fetch_vector(factors.vectors, coming)
        prefetch(factors.traits, coming * factors.traits.shape[1])
        for k in range(0, factors.group_likes.shape[1] * (coming < len(factors.group_likes)), 16):
            prefetch(factors.group_likes, coming * factors.group_likes.shape[1] + k)
        row, place = rows[at], place_of(factors.item_places, whole(items[at]))
        row.taste_strength, row.taste_drift = strength, drift * (context.recent_length > 0)
        if place < 0:
            continue
        vector, length = factors.vectors[place], factors.traits[place, VECTOR_LENGTH]
        row.vector_length, row.actor_activity = length, factors.traits[place, ACTOR_ACTIVITY]
        row.repeat_rate = factors.traits[place, REPEAT_RATE]
        match, broad = dot(lasting, vector), _partial_dot(lasting, vector, 0, BROAD)
        row.taste, row.taste_share = _root(match), match * unit
        row.taste_cosine = match / (length * taste.lasting_length)
        row.broad_taste_share = broad * unit
        row.middle_taste_share = (broad + _partial_dot(lasting, vector, BROAD, MIDDLE)) * unit
        if place < len(factors.group_likes):
            groups = len(factors.group_centres)
            row.group_likes = _root(
                _partial_dot(taste.closeness[:], factors.group_likes[place], 0, groups)
            )
        if context.recent_length and taste.count:
            match = dot(recent, vector) / taste.recent_length
            row.recent_taste_share, row.recent_taste_cosine = match * taste.unit, match / length
        if last >= 0:
            lengths = length * factors.traits[last, VECTOR_LENGTH]
            row.last_item_cosine = (
                context.interests[0] * dot(factors.vectors[last], vector) / lengths
            )


@small_step
def _roots(sums: Floats, into: Floats, count: int) -> Floats:
    """`_root` of the first so many sums."""
    for first in range(0, count, LANES):
        values = load(sums, first)
        sizes = maximum(values, multiply(values, repeat(-1.0)))
        store(into, first, multiply(values, inverse_root(add(sizes, repeat(LINEAR_BELOW)))))
    return into


@small_step
def _describe_links(
    links: Links, followed: link.Followed, sums: Floats, room: Floats, row: Features
) -> None:
    roots, units = _roots(sums, room, whole(link.WIDTH)), links.units[link.LASTING]
    peaks, medium, fast = roots[link.PEAKS :], roots[link.MEDIUM_SUMS :], roots[link.FAST_SUMS :]
    unit = followed.units[link.LASTING]
    row.ease, row.ease_share = roots[link.EASE], sums[link.EASE] * units[link.EASE] * unit
    row.like_ease = roots[link.LIKE_EASE]
    row.like_ease_share = sums[link.LIKE_EASE] * units[link.LIKE_EASE] * unit
    row.together_share = sums[link.TOGETHER] * units[link.TOGETHER] * unit
    row.lean_ease_share = sums[link.LEAN_EASE] * units[link.EASE] * unit
    row.peak_ease, row.peak_like_ease = peaks[link.EASE], peaks[link.LIKE_EASE]
    row.peak_lean_ease, row.peak_together = peaks[link.LEAN_EASE], peaks[link.TOGETHER]
    row.peak_next = peaks[link.NEXT_COUNT]
    row.slow_next, row.slow_previous = roots[link.NEXT], roots[link.PREVIOUS]
    row.slow_next_count = roots[link.NEXT_COUNT]
    row.medium_ease, row.fast_ease = medium[link.EASE], fast[link.EASE]
    row.medium_together, row.fast_together = medium[link.TOGETHER], fast[link.TOGETHER]
    row.medium_next, row.fast_next = medium[link.NEXT], fast[link.NEXT]
    unit = links.units[link.RECENT, link.NEXT] * followed.units[link.RECENT]
    row.medium_next_share = sums[link.MEDIUM_SUMS + link.NEXT] * unit * (1 + CONFIG.fast_share)
    row.medium_previous, row.fast_previous = medium[link.PREVIOUS], fast[link.PREVIOUS]
    row.medium_next_count, row.fast_next_count = medium[link.NEXT_COUNT], fast[link.NEXT_COUNT]
    row.medium_previous_count = medium[link.PREVIOUS_COUNT]
    row.fast_previous_count = fast[link.PREVIOUS_COUNT]


@small_step
def _describe_votes(votes: vote.Votes, sums: Floats, room: Floats, row: Features) -> None:
    roots, shares = _roots(sums, room, whole(LANES)), room[LANES:]
    store(shares, 0, multiply(load(sums, 0), load(votes.units[:], 0)))
    row.co_actors, row.co_actors_share = roots[circle.CO_ACTORS], shares[circle.CO_ACTORS]
    row.went_on_to, row.were_around = roots[vote.WENT_ON_TO], roots[vote.WERE_AROUND]
    row.trustees, row.trustees_share = roots[circle.TRUSTEES], shares[circle.TRUSTEES]
    row.trustees_lately, row.followers = roots[vote.TRUSTEES_LATELY], roots[circle.FOLLOWERS]
    row.close_friends = roots[circle.CLOSE_FRIENDS]
    row.close_friends_share = shares[circle.CLOSE_FRIENDS]
    row.friends_of_friends = roots[circle.FRIENDS_OF_FRIENDS]
    row.friends_of_friends_share = shares[circle.FRIENDS_OF_FRIENDS]
