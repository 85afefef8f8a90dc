"""The people around a user in the live graph. Each walk has a budget."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import (
    ACTIONS,
    ACTORS,
    BLOCKED_BY,
    BLOCKS,
    TRUSTED_BY,
    TRUSTS,
    Graph,
    degree,
    entries,
    fetch_extent,
)
from app.data.trends import ESTABLISHED_FROM
from app.jit.borrowing import small_step, step, whole
from app.jit.lanes import LANES, prefetch, repeat, store
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.context import Context, interest
from app.recommend.ranker import Site
from app.recommend.tally import Heap, Tally, best_first, enter, offer, reset

# The neighbourhoods, as lanes of people's ties
CO_ACTORS = 0  # people with rare items in common
TRUSTEES = 1
FOLLOWERS = 2
CLOSE_FRIENDS = 3  # both, weighted by what they have in common with the user
FRIENDS_OF_FRIENDS = 4
IS_NEAR, HAS_VOTED, WAS_ASKED = range(5, LANES)  # flags

LATEST_SOURCES = 3
ASKED_LIMIT = LATEST_SOURCES * CONFIG.latest_actors
PEOPLE_CAPACITY = CONFIG.walk_steps + 2 * (CONFIG.friend_steps + CONFIG.friend_limit) + ASKED_LIMIT


class Neighbours(NamedTuple):
    ties: Tally  # per person
    heap: Heap  # room to work in


@pinned
def find_neighbours(
    graph: Graph, site: Site, contexts: Sequence[Context], neighbours: Neighbours
) -> None:
    context, ties = contexts[0], neighbours.ties
    reset(ties)
    used = whole(0)
    for at in range(context.friend_count):
        slot, used = enter(ties, used, context.friends[at])
        lane = TRUSTEES if at < context.trustee_count else FOLLOWERS
        ties.sums[slot, lane] = context.friend_weights[at]
    ties.rows[0] = used
    for relation in (ACTORS, TRUSTS, TRUSTED_BY):
        _walk(graph, site, context, neighbours, relation)

    for person in ties.rows[1 : ties.rows[0] + 1]:
        fetch_extent(graph, ACTIONS, person)
    for slot in range(1, ties.rows[0] + 1):
        own, person = ties.sums[slot], whole(ties.rows[slot])
        length = degree(graph, ACTIONS, person)
        # Someone who acts on everything says little by acting on this.
        focus = np.float32(1) / np.sqrt(np.float32(length + 10))
        own[CLOSE_FRIENDS] = (own[TRUSTEES] + own[FOLLOWERS]) * focus * (1 + 3 * own[CO_ACTORS])
        if length < ESTABLISHED_FROM:  # accounts cost nothing to make, so a new one reaches few
            focus *= own[IS_NEAR] > 0 and degree(graph, TRUSTS, person) <= CONFIG.choosy_follower
        own[CO_ACTORS] *= focus
        own[FRIENDS_OF_FRIENDS] *= focus
    if context.identity >= 0:
        store(ties.sums, ties.slots[context.identity] * LANES, repeat(0.0))
    for relation in (BLOCKS, BLOCKED_BY):
        for person in entries(graph, relation, context.user)[0]:
            store(ties.sums, ties.slots[person] * LANES, repeat(0.0))


@small_step
def walk_steps(site: Site, context: Context) -> int:
    """A short history may consist of items that are newer than the training."""
    return max(site.walk_steps, CONFIG.newcomer_steps * (10 - context.length) // 9)


@small_step
def fetch_ends(row: tuple[Ints, Floats, Longs]) -> None:
    prefetch(row[0], len(row[0]) - 1)
    prefetch(row[1], len(row[0]) - 1)
    prefetch(row[2], len(row[0]) - 1)


@step
def _walk(
    graph: Graph, site: Site, context: Context, neighbours: Neighbours, relation: np.int64
) -> None:
    """Short rows first: sharing a rare item or a choosy friend says the most."""
    ties, heap, by_action, held = neighbours.ties, neighbours.heap, relation == ACTORS, whole(0)
    sources = (
        context.items[: context.length] if by_action else context.friends[: context.friend_count]
    )
    steps = walk_steps(site, context) if by_action else CONFIG.friend_steps
    for at in range(len(sources) if steps else 0):
        length = degree(graph, relation, whole(sources[at]))
        weight = context.interests[at] if by_action else context.friend_weights[at]
        if weight > 0 and length > by_action:
            held = offer(heap, held, len(heap.rows), weight / np.sqrt(np.float32(length + 5)), at)
    best_first(heap, held)
    for at in heap.rows[:held]:
        fetch_ends(entries(graph, relation, whole(sources[at])))
    lane, used = CO_ACTORS if by_action else FRIENDS_OF_FRIENDS, whole(ties.rows[0])
    for place in range(held):
        people, values, _ = entries(graph, relation, whole(sources[heap.rows[place]]))
        first, is_near = max(len(people) - steps, 0), len(people) <= CONFIG.near_people
        people, values, share = people[first:], values[first:], heap.scores[place]
        steps -= len(people)
        for entry in range(len(people)):
            slot, used = enter(ties, used, people[entry])
            own = ties.sums[np.uint32(slot)]
            own[lane] += share * (interest(values[entry]) if by_action else values[entry])
            if is_near:
                own[IS_NEAR] = 1
    ties.rows[0] = used
