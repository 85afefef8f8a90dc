"""Features from the retrieval models."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats, Ints
from app.jit.borrowing import borrowed, small_step, step, whole
from app.jit.lanes import LANES, add, inverse_root, load, maximum, multiply, repeat, store
from app.jit.pinning import pinned
from app.recommend.context import Context
from app.recommend.features.declared import Features
from app.recommend.ranker import ACTOR_ACTIVITY, REPEAT_RATE, VECTOR_LENGTH, Factors
from app.recommend.retrieval import links as link
from app.recommend.retrieval import neighbours as circle
from app.recommend.retrieval.factors import Taste, dot, fetch_vector, place_of
from app.recommend.retrieval.links import LinkScores
from app.recommend.retrieval.neighbours import Neighbours
from app.recommend.retrieval.selection import Evidence

LINEAR_BELOW = 0.005
BROAD, MIDDLE = 16, 48  # dimensions


@pinned
def describe_evidence(
    factors: Factors,
    contexts: Sequence[Context],
    evidence: Evidence,
    items: Ints,
    rows: Sequence[Features],
) -> None:
    factors, evidence, items, rows = borrowed((factors, evidence, items, rows))
    _describe_taste(factors, contexts[0], evidence.taste[0], items, rows)
    room = borrowed(evidence.taste[0].solver[:])
    for at in range(len(items)):
        _describe_links(evidence.links, whole(items[at]), room, rows[at])
        _describe_votes(evidence.neighbours, whole(items[at]), room, rows[at])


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
        fetch_vector(
            factors.vectors,
            place_of(factors.item_places, whole(items[min(at + 3, len(items) - 1)])),
        )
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
def _roots(sums: Floats, into: Floats) -> Floats:
    """`_root` of a slot's sixteen sums."""
    for first in range(0, 2 * LANES, LANES):
        values = load(sums, first)
        sizes = maximum(values, multiply(values, repeat(-1.0)))
        store(into, first, multiply(values, inverse_root(add(sizes, repeat(LINEAR_BELOW)))))
    return into


@small_step
def _describe_links(scores: LinkScores, item: int, room: Floats, row: Features) -> None:
    sums, units = scores.lasting.sums[scores.lasting.slots[item]], scores.units[0]
    roots = _roots(sums, room)
    row.ease, row.ease_share = roots[link.EASE], sums[link.EASE] * units[link.EASE]
    row.like_ease = roots[link.LIKE_EASE]
    row.like_ease_share = sums[link.LIKE_EASE] * units[link.LIKE_EASE]
    row.together_share = sums[link.TOGETHER] * units[link.TOGETHER]
    row.lean_ease_share = sums[link.LEAN_EASE] * units[link.EASE]
    row.peak_ease = roots[LANES + link.EASE]
    row.peak_like_ease = roots[LANES + link.LIKE_EASE]
    row.peak_lean_ease = roots[LANES + link.LEAN_EASE]
    row.peak_together = roots[LANES + link.TOGETHER]
    row.peak_next = roots[LANES + link.NEXT_COUNT]
    row.slow_next, row.slow_previous = roots[link.NEXT], roots[link.PREVIOUS]
    row.slow_next_count = roots[link.NEXT_COUNT]
    slot = scores.recent.slots[item]
    if slot:
        sums = scores.recent.sums[slot]
        roots = _roots(sums, room)
        row.medium_ease, row.fast_ease = roots[link.EASE], roots[LANES + link.EASE]
        row.medium_together = roots[link.TOGETHER]
        row.fast_together = roots[LANES + link.TOGETHER]
        row.medium_next, row.fast_next = roots[link.NEXT], roots[LANES + link.NEXT]
        row.medium_next_share = sums[link.NEXT] * scores.units[1, link.NEXT]
        row.medium_previous = roots[link.PREVIOUS]
        row.fast_previous = roots[LANES + link.PREVIOUS]
        row.medium_next_count = roots[link.NEXT_COUNT]
        row.fast_next_count = roots[LANES + link.NEXT_COUNT]
        row.medium_previous_count = roots[link.PREVIOUS_COUNT]
        row.fast_previous_count = roots[LANES + link.PREVIOUS_COUNT]


@small_step
def _describe_votes(neighbours: Neighbours, item: int, room: Floats, row: Features) -> None:
    slot = neighbours.votes.slots[item]
    if slot:
        votes, units = neighbours.votes.sums[slot], neighbours.units[0]
        roots = _roots(votes, room)
        row.co_actors = roots[circle.CO_ACTORS]
        row.co_actors_share = votes[circle.CO_ACTORS] * units[circle.CO_ACTORS]
        row.went_on_to = roots[circle.WENT_ON_TO]
        row.were_around = roots[circle.WERE_AROUND]
        row.trustees = roots[circle.TRUSTEES]
        row.trustees_share = votes[circle.TRUSTEES] * units[circle.TRUSTEES]
        row.trustees_lately = roots[circle.TRUSTEES_LATELY]
        row.followers = roots[circle.FOLLOWERS]
        row.close_friends = roots[circle.CLOSE_FRIENDS]
        row.close_friends_share = votes[circle.CLOSE_FRIENDS] * units[circle.CLOSE_FRIENDS]
        distant = votes[circle.FRIENDS_OF_FRIENDS]
        row.friends_of_friends = roots[circle.FRIENDS_OF_FRIENDS]
        row.friends_of_friends_share = distant * units[circle.FRIENDS_OF_FRIENDS]
