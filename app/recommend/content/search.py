"""A user's profile from the content of their items, and the items that match it."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints
from app.data.graph import ACTORS, Graph, degree
from app.jit.borrowing import small_step, step, whole
from app.jit.lanes import LANES, load, load_bytes, multiply_add, repeat, total
from app.jit.pinning import pinned
from app.recommend.content.live import NEW_UNTIL, ContentIndex
from app.recommend.content.tables import AUDIENCE, KEPT_TERMS, SKETCH, WIDTH, Entry
from app.recommend.context import SLOW, Context
from app.recommend.eligibility import Gate, is_eligible, take
from app.recommend.features.declared import Features
from app.recommend.retrieval.factors import place_of
from app.recommend.tally import Heap, offer

PROFILE_ITEMS = 48  # the newest
# An item's merit, in log odds of being picked
AUDIENCE_WEIGHT = 7.0
OVERLAP_WEIGHT = 3.0  # of the root of the terms' cosine
SKETCH_WEIGHT = 3.5  # stands in for that during the search
LIKENESS_WEIGHT = 12.0  # of the sketch, when alike items are sought rather than promising ones
APPEAL_WEIGHT = 0.8
FRESH_BONUS = 2.0
# How far a search reads: leaves, and entries that are in none
QUICK_LEAVES, QUICK_ENTRIES = 8, 1024
DEEP_LEAVES, DEEP_ENTRIES = 96, 8192
FAINT_PROFILE = 64.0  # in 127ths


class Profile:
    length: int  # how many items make it up
    # Each is scaled so that its product with an entry's bytes is a cosine, or in `query` a merit.
    audience: Annotated[Floats, AUDIENCE]
    sketch: Annotated[Floats, SKETCH]
    query: Annotated[Floats, WIDTH]
    term_unit: np.float32
    terms: Annotated[Floats, 1 << 16]
    touched: Annotated[Ints, PROFILE_ITEMS * KEPT_TERMS]
    leaves: Annotated[Ints, DEEP_LEAVES]
    promises: Annotated[Floats, DEEP_LEAVES]


@small_step
def entry_at(index: ContentIndex, place: int) -> Entry:
    later = place - len(index.trained)
    entry: Entry = index.trained[place] if later < 0 else index.later[later]
    return entry


@small_step
def is_new(graph: Graph, entry: Entry) -> bool:
    return degree(graph, ACTORS, whole(entry.item)) < (NEW_UNTIL if entry.is_fresh else 1)


@pinned
def read_profile(index: ContentIndex, contexts: Sequence[Context], into: Sequence[Profile]) -> bool:
    """Tells whether any of the user's items has content."""
    _read_profile(index, contexts[0], into[0])
    return into[0].length > 0


@pinned
def search_content(
    index: ContentIndex,
    graph: Graph,
    gate: Gate,
    profiles: Sequence[Profile],
    members: Ints,
    only_new: bool,
    is_deep: bool,
    user: int,
    into: Heap,
) -> int:
    """Fills `into.rows` with the best eligible items: of `members`, or without any, of all."""
    profile, held = profiles[0], whole(0)
    for k in range(AUDIENCE):
        profile.query[k] = AUDIENCE_WEIGHT * profile.audience[k]
    for k in range(SKETCH):
        weight = SKETCH_WEIGHT if only_new else LIKENESS_WEIGHT
        profile.query[AUDIENCE + k] = weight * profile.sketch[k]
    for item in members:
        place = place_of(index.places, whole(item))
        if place >= 0:
            held = _scan(index, graph, gate, profile, only_new, place, place + 1, into, held)
    if not len(members):
        reach = index.new_leaves if only_new else len(index.centres)
        for leaf in profile.leaves[: _choose_leaves(index, profile, reach, is_deep)]:
            first, stop = index.leaf_starts[leaf], index.leaf_starts[leaf + 1]
            held = _scan(index, graph, gate, profile, only_new, first, stop, into, held)
        # Of the later entries, the newest; and of the rest, a stretch that differs by user.
        half = (DEEP_ENTRIES if is_deep else QUICK_ENTRIES) // 2
        count = len(index.arrivals) if only_new else len(index.later)
        newest = max(count - half, 0)
        start = half * (user % max((newest + half - 1) // half, 1))
        for begin, end in ((newest, count), (start, min(start + half, newest))):
            for at in range(begin, end):
                place = len(index.trained) + (whole(index.arrivals[at]) if only_new else at)
                held = _scan(index, graph, gate, profile, only_new, place, place + 1, into, held)
    for item in into.rows[:held]:
        take(gate, item)
    return held


@pinned
def describe_content(
    index: ContentIndex, profiles: Sequence[Profile], items: Ints, rows: Sequence[Features]
) -> None:
    profile = profiles[0]
    for at in range(len(items)):
        place = place_of(index.places, whole(items[at]))
        if place >= 0:
            entry, shared = entry_at(index, place), np.float32(0)
            for k in range(KEPT_TERMS):
                shared += profile.terms[entry.terms[k]] * np.float32(entry.weights[k])
            rows[at].text_overlap = np.sqrt(shared * profile.term_unit)
            rows[at].text_audience = _product(profile.audience[:], entry.vector[:])


@small_step
def _product(query: Floats, steps: NDArray[np.int8]) -> np.float32:
    even = odd = repeat(0.0)
    for k in range(0, len(query), 2 * LANES):
        even = multiply_add(load(query, k), load_bytes(steps, k), even)
        odd = multiply_add(load(query, k + LANES), load_bytes(steps, k + LANES), odd)
    return total(multiply_add(even, repeat(1.0), odd))


@step
def _read_profile(index: ContentIndex, context: Context, profile: Profile) -> None:
    for term in profile.touched[: profile.length * KEPT_TERMS]:
        profile.terms[term] = 0
    query, length, squares = profile.query[:], 0, np.float32(1e-6)
    for k in range(WIDTH):
        query[k] = 0
    for at in range(context.length):
        place = place_of(index.places, whole(context.items[at]))
        weight = context.interests[at] * context.ratings[at] * (1 + context.recency[SLOW, at])
        if place < 0 or weight <= 0:
            continue
        entry = entry_at(index, place)
        for k in range(WIDTH):
            query[k] += np.float32(weight) * np.float32(entry.vector[k])
        for k in range(KEPT_TERMS):
            term, added = entry.terms[k], np.float32(weight) * np.float32(entry.weights[k])
            squares += added * (profile.terms[term] + profile.terms[term] + added)
            profile.terms[term] += added
            profile.touched[length * KEPT_TERMS + k] = term
        length += 1
        if length == PROFILE_ITEMS:
            break
    profile.length, profile.term_unit = length, np.float32(1 / 127) / np.sqrt(squares)
    audience, sketch = _unit(query[:AUDIENCE]), _unit(query[AUDIENCE:])
    for k in range(AUDIENCE):
        profile.audience[k] = query[k] * audience
    for k in range(SKETCH):
        profile.sketch[k] = query[AUDIENCE + k] * sketch


@small_step
def _unit(sums: Floats) -> float:
    squares = FAINT_PROFILE**2
    for value in sums:
        squares += value * value
    return float(1 / 127 / np.sqrt(squares))


@step
def _choose_leaves(index: ContentIndex, profile: Profile, reach: int, is_deep: bool) -> int:
    heap, held = Heap(profile.promises[:], profile.leaves[:]), whole(0)
    for leaf in range(reach):
        promise = _product(profile.query[:], index.centres[leaf])
        held = offer(heap, held, DEEP_LEAVES if is_deep else QUICK_LEAVES, promise, leaf)
    return held


@small_step
def _scan(
    index: ContentIndex,
    graph: Graph,
    gate: Gate,
    profile: Profile,
    only_new: bool,
    first: int,
    stop: int,
    heap: Heap,
    held: int,
) -> int:
    room, query = len(heap.rows), profile.query[:]
    for place in range(first, stop):
        entry = entry_at(index, place)
        appeal = np.float32(APPEAL_WEIGHT) * entry.appeal + np.float32(FRESH_BONUS * entry.is_fresh)
        merit = _product(query, entry.vector[:]) + appeal * only_new
        if held < room or merit >= heap.scores[0]:
            item = whole(entry.item)
            is_wanted = index.places[item] == place and is_eligible(gate, item)
            if is_wanted and (is_new(graph, entry) or not only_new):
                held = offer(heap, held, room, merit, item)
    return held
