"""Implicit factors (Hu, Koren and Volinsky, 2008), solved from the live history and searched."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from app.arrays import Floats, Ints
from app.jit.borrowing import small_step, step, whole
from app.jit.lanes import (
    LANES,
    load,
    load_bytes,
    multiply,
    multiply_add,
    prefetch,
    repeat,
    repeat_at,
    store,
)
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.context import MEDIUM, Context
from app.recommend.eligibility import Gate, is_met
from app.recommend.ranker import LEAF, Factors, Tiles
from app.recommend.tally import Heap, offer

RANK = CONFIG.rank
SEARCHED = LEAF * (CONFIG.head_leaves + CONFIG.probed_leaves)
_INPUTS = CONFIG.history_limit + 2 * CONFIG.friend_limit + 1
SMALLEST_LENGTH = 1e-6


class Taste:
    lasting: Annotated[Floats, RANK]
    recent: Annotated[Floats, RANK]
    query: Annotated[Floats, RANK]  # the sum of both at unit length
    lasting_length: np.float32
    recent_length: np.float32
    unit: np.float32  # takes the best match with the query to about 1
    closeness: Annotated[Floats, CONFIG.groups]  # to each group, from 0 to 1
    # What the search found
    count: int
    items: Annotated[Ints, SEARCHED]
    matches: Annotated[Floats, SEARCHED]
    # Room to work in
    places: Annotated[Ints, _INPUTS]
    weights: Annotated[Floats, _INPUTS]
    solver: Annotated[Floats, 3 * RANK]
    leaves: Annotated[Ints, SEARCHED // LEAF]
    promises: Annotated[Floats, SEARCHED // LEAF]


@pinned
def search_factors(
    factors: Factors, contexts: Sequence[Context], gate: Gate, into: Sequence[Taste]
) -> None:
    _solve_tastes(factors, contexts[0], into[0])
    _search(factors, gate, into[0])


@step
def solve_factors(
    vectors: Floats, rows: Ints, weights: Floats, confidence: float, solved: Floats, spare: Floats
) -> None:
    """Solve (I + c Σ w v vᵀ) x = (1 + c) Σ w v by conjugate gradients.

    That is a step of the factorisation, in the basis where the penalty plus the Gram matrix of all
    vectors is the identity. `spare` is three vectors long.
    """
    residual, direction, image = spare[:RANK], spare[RANK:], spare[2 * RANK :]
    for k in range(RANK):
        solved[k] = residual[k] = direction[k] = image[k] = 0
    error = np.float32(1)
    for done in range(min(CONFIG.solver_steps, len(rows)) + 1):
        # The first pass sums the right side; the others multiply the direction by the matrix.
        for entry in range(len(rows)):
            vector = vectors[np.uint32(rows[entry])]
            if not done:
                fetch_vector(vectors, rows[min(entry + 4, len(rows) - 1)])
            along = confidence * dot(direction, vector) if done else -1 - confidence
            pull = repeat(along * weights[entry])
            for k in range(0, RANK, LANES):
                store(image, k, multiply_add(pull, load(vector, k), load(image, k)))
        length = error / dot(direction, image) if done else np.float32(1)
        for k in range(RANK):
            solved[k] += length * direction[k]
            residual[k] -= length * image[k]
        remaining = dot(residual, residual)
        if remaining < 1e-20:
            break
        for k in range(RANK):
            image[k] = direction[k] = residual[k] + remaining / error * direction[k]
        error = remaining


@small_step
def fetch_vector(vectors: Floats, place: int) -> None:
    for k in range(0, RANK, 2 * LANES):
        prefetch(vectors, place * RANK + k)


@small_step
def dot(left: Floats, right: Floats) -> np.float32:
    product = np.float32(0)
    for k in range(RANK):
        product += left[k] * right[k]
    return product


@small_step
def place_of(places: Ints, index: int) -> int:
    return int(places[index]) if 0 <= index < len(places) else -1


@step
def _solve_tastes(factors: Factors, context: Context, taste: Taste) -> None:
    places, weights, friends = taste.places[:], taste.weights[:], context.friend_count
    for is_recent in (False, True):
        count = 0
        for at in range(context.recent_length if is_recent else context.length):
            places[count] = place_of(factors.item_places, whole(context.items[at]))
            weights[count] = context.interests[at] * (
                context.recency[MEDIUM, at] if is_recent else 1
            )
            count += places[count] >= 0 and weights[count] > 0
        for at in range(0 if is_recent else friends + (friends > 0)):
            person = whole(context.friends[at]) if at < friends else context.identity
            places[count] = place_of(factors.person_places, person)
            weights[count] = CONFIG.self_weight
            if at < friends:
                weights[count] = CONFIG.friend_weight * context.friend_weights[at]
            count += places[count] >= 0
        solved = taste.recent[:] if is_recent else taste.lasting[:]
        solve_factors(
            factors.vectors,
            places[:count],
            weights[:count],
            factors.confidence,
            solved,
            taste.solver[:],
        )
    taste.lasting_length = np.sqrt(dot(taste.lasting[:], taste.lasting[:])) + SMALLEST_LENGTH
    taste.recent_length = np.sqrt(dot(taste.recent[:], taste.recent[:])) + SMALLEST_LENGTH
    for group in range(len(factors.group_centres)):
        cosine = dot(taste.lasting[:], factors.group_centres[group]) / taste.lasting_length
        closeness = np.exp(np.float32(CONFIG.group_sharpness) * (cosine - np.float32(1)))
        taste.closeness[group] = closeness if cosine else 0
    for k in range(RANK):
        taste.query[k] = taste.lasting[k] / taste.lasting_length
        taste.query[k] += np.float32(0.5) * taste.recent[k] / taste.recent_length


@step
def _search(factors: Factors, gate: Gate, taste: Taste) -> None:
    """Scores the head of the index, and the other leaves whose centres promise most."""
    strongest, count = np.float32(0), 0
    for k in range(RANK):
        strongest = max(strongest, abs(taste.query[k]) * factors.spreads[k])
    for k in range(RANK):
        taste.places[count], taste.weights[count] = k, taste.query[k]
        count += abs(taste.query[k]) * factors.spreads[k] > CONFIG.faint_share * strongest
    dimensions, query, matches = taste.places[:count], taste.weights[:count], taste.matches[:]

    leaf_count = len(factors.leaves.steps) if count else 0
    heap, held = Heap(taste.promises[:], taste.leaves[:]), whole(0)
    for leaf in range(leaf_count):
        if leaf % LEAF == 0:
            _score_leaf(factors.centres, leaf // LEAF, dimensions, query, matches)
        promise = matches[leaf % LEAF] if leaf >= CONFIG.head_leaves else np.float32(1e9 - leaf)
        held = offer(heap, held, len(heap.rows), promise, leaf)

    best, count = np.float32(0), whole(0)
    for at in range(held):
        leaf = whole(heap.rows[at])
        _score_leaf(factors.leaves, leaf, dimensions, query, matches[count:])
        for item in factors.items[leaf * LEAF : (leaf + 1) * LEAF]:
            taste.items[count] = item
            if matches[count] > best and not is_met(gate, item):
                best = matches[count]
            count += 1
    taste.count, taste.unit = count, 1 / (best + np.float32(SMALLEST_LENGTH))


@step
def _score_leaf(tiles: Tiles, leaf: int, dimensions: Ints, query: Floats, into: Floats) -> None:
    steps = tiles.steps[leaf]
    a = b = c = d = e = f = g = h = repeat(0.0)
    for at in range(len(dimensions)):
        weight, first = repeat_at(query, at), dimensions[at] * LEAF
        a = multiply_add(weight, load_bytes(steps, first), a)
        b = multiply_add(weight, load_bytes(steps, first + LANES), b)
        c = multiply_add(weight, load_bytes(steps, first + 2 * LANES), c)
        d = multiply_add(weight, load_bytes(steps, first + 3 * LANES), d)
        e = multiply_add(weight, load_bytes(steps, first + 4 * LANES), e)
        f = multiply_add(weight, load_bytes(steps, first + 5 * LANES), f)
        g = multiply_add(weight, load_bytes(steps, first + 6 * LANES), g)
        h = multiply_add(weight, load_bytes(steps, first + 7 * LANES), h)
    for part, sums in enumerate((a, b, c, d, e, f, g, h)):
        first = part * LANES
        store(into, first, multiply(sums, load(tiles.scales, leaf * LEAF + first)))
