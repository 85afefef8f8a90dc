"""The people around a user in the live graph, and their votes for items. Each walk has a budget.

A neighbourhood's strongest private vote counts for no more than all its other votes together, so
one person's actions never show through by themselves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import (
    ACTIONS,
    ACTORS,
    BLOCKED_BY,
    BLOCKS,
    KIND_BITS,
    KIND_MASK,
    RATING,
    TRUSTED_BY,
    TRUSTS,
    Graph,
    degree,
    entries,
    seek,
)
from app.data.trends import ESTABLISHED_FROM, WINDOWS
from app.jit.borrowing import borrowed, small_step, step, whole
from app.jit.lanes import LANES, add, load, maximum, multiply, prefetch, repeat, store
from app.jit.pinning import pinned
from app.rating.standing import is_blocked, is_established
from app.recommend.config import CONFIG
from app.recommend.context import FAST, Context, interest
from app.recommend.ranker import Site
from app.recommend.tally import Heap, Tally, best_first, enter, find_units, offer, reset

# The neighbourhoods, as lanes of people's ties and of items' votes
CO_ACTORS = 0  # people with rare items in common
TRUSTEES = 1
FOLLOWERS = 2
CLOSE_FRIENDS = 3  # both, weighted by what they have in common with the user
FRIENDS_OF_FRIENDS = 4
TRUSTEES_LATELY = 5
WENT_ON_TO = 6  # what the latest people to meet the user's last items did next
WERE_AROUND = 7  # and what they did just before or after
_HAS_VOTED, _WAS_ASKED = WENT_ON_TO, WERE_AROUND  # among ties, these two lanes are flags

VOTE_FLOOR = 1e-6
LATEST_SOURCES = 3
REACH = 4  # actions before and after
FEWEST_VOTES = 6  # read from each friend, once the budget is spent
LATELY = (WINDOWS.index(2048), WINDOWS.index(8192), WINDOWS.index(32768))
_ASKED = LATEST_SOURCES * CONFIG.latest_actors
PEOPLE_CAPACITY = CONFIG.walk_steps + 2 * (CONFIG.friend_steps + CONFIG.friend_limit) + _ASKED
VOTE_CAPACITY = (
    CONFIG.walk_steps
    + 2 * CONFIG.vote_steps
    + 3 * (CONFIG.votes_per_voter + CONFIG.voters * FEWEST_VOTES)
    + 2 * REACH * _ASKED
)


class Neighbours(NamedTuple):
    ties: Tally  # per person
    votes: Tally  # per item: the sums, then the strongest private vote
    units: Floats  # for the sums; then room to work in
    heap: Heap


@pinned
def ask_neighbours(
    graph: Graph, site: Site, contexts: Sequence[Context], neighbours: Neighbours
) -> None:
    graph, site, neighbours = borrowed((graph, site, neighbours))
    _find_people(graph, site, contexts[0], neighbours)
    reset(neighbours.votes)
    _count_votes(graph, site, contexts[0], neighbours)
    _ask_latest_actors(graph, contexts[0], neighbours)
    _settle_votes(contexts[0], neighbours)


@small_step
def _walk_steps(site: Site, context: Context) -> int:
    """A short history may consist of items that are newer than the training."""
    return max(site.walk_steps, CONFIG.newcomer_steps * (10 - context.length) // 9)


@small_step
def _fetch_ends(row: tuple[Ints, Floats, Longs]) -> None:
    """Rows lie far apart in memory, so all are asked for before the first is read."""
    prefetch(row[0], len(row[0]) - 1)
    prefetch(row[1], len(row[0]) - 1)
    prefetch(row[2], len(row[0]) - 1)


@step
def _find_people(graph: Graph, site: Site, context: Context, neighbours: Neighbours) -> None:
    ties, heap, used = neighbours.ties, neighbours.heap, whole(0)
    reset(ties)
    for at in range(context.friend_count):
        slot, used = enter(ties, used, context.friends[at])
        lane = TRUSTEES if at < context.trustee_count else FOLLOWERS
        ties.sums[slot, lane] = context.friend_weights[at]

    for relation in (ACTORS, TRUSTS, TRUSTED_BY):
        by_action, held = relation == ACTORS, whole(0)
        sources = (
            context.items[: context.length]
            if by_action
            else context.friends[: context.friend_count]
        )
        # Short rows first: sharing a rare item or a choosy friend says the most.
        steps = _walk_steps(site, context) if by_action else CONFIG.friend_steps
        for at in range(len(sources) if steps else 0):
            length = degree(graph, relation, whole(sources[at]))
            weight = context.interests[at] if by_action else context.friend_weights[at]
            if weight > 0 and length > by_action:
                held = offer(
                    heap, held, len(heap.rows), weight / np.sqrt(np.float32(length + 5)), at
                )
        best_first(heap, held)
        for at in heap.rows[:held]:
            _fetch_ends(entries(graph, relation, whole(sources[at])))
        lane = CO_ACTORS if by_action else FRIENDS_OF_FRIENDS
        for place in range(held):
            people, values, _ = entries(graph, relation, whole(sources[heap.rows[place]]))
            count = min(len(people), steps)
            steps -= count
            for entry in range(len(people) - count, len(people)):
                slot, used = enter(ties, used, people[entry])
                strength = interest(values[entry]) if by_action else values[entry]
                ties.sums[np.uint32(slot), lane] += heap.scores[place] * strength
    ties.rows[0] = used

    for slot in range(1, used + 1):
        own, length = ties.sums[slot], degree(graph, ACTIONS, whole(ties.rows[slot]))
        # Someone who acts on everything says little by acting on this.
        focus = np.float32(1) / np.sqrt(np.float32(length + 10))
        own[CLOSE_FRIENDS] = (own[TRUSTEES] + own[FOLLOWERS]) * focus * (1 + 3 * own[CO_ACTORS])
        own[CO_ACTORS] *= focus * (length >= ESTABLISHED_FROM)
        own[FRIENDS_OF_FRIENDS] *= focus * (length >= ESTABLISHED_FROM)
    if context.identity >= 0:
        store(ties.sums, ties.slots[context.identity] * LANES, repeat(0.0))
    for relation in (BLOCKS, BLOCKED_BY):
        for person in entries(graph, relation, context.user)[0]:
            store(ties.sums, ties.slots[person] * LANES, repeat(0.0))


@step
def _count_votes(graph: Graph, site: Site, context: Context, neighbours: Neighbours) -> None:
    ties, heap, weights = neighbours.ties, neighbours.heap, neighbours.units[1]
    used = whole(neighbours.votes.rows[0])
    for circle in (CLOSE_FRIENDS, CO_ACTORS, FRIENDS_OF_FRIENDS):
        held, floor = whole(0), np.float32(0)
        for slot in range(
            1, ties.rows[0] + 1 if circle == CO_ACTORS or context.friend_count else 0
        ):
            if ties.sums[slot, circle] > floor:
                held = offer(heap, held, len(heap.rows), ties.sums[slot, circle], slot)
                floor = heap.scores[0] if held == len(heap.rows) else floor
        best_first(heap, held)
        for slot in heap.rows[:held]:
            _fetch_ends(entries(graph, ACTIONS, whole(ties.rows[slot])))
        steps = _walk_steps(site, context) if circle == CO_ACTORS else CONFIG.vote_steps
        for slot in heap.rows[:held]:
            own = ties.sums[slot]
            if own[_HAS_VOTED] or (steps <= 0 and circle != CLOSE_FRIENDS):
                continue
            store(weights, 0, load(own, 0))
            own[_HAS_VOTED] = 1
            items, values, stamps = entries(graph, ACTIONS, whole(ties.rows[slot]))
            count = min(len(items), CONFIG.votes_per_voter if steps > 0 else FEWEST_VOTES)
            steps -= count
            entry = len(items) - 1
            for age in range(len(LATELY) + 1):  # from the newest, a stretch of time at a time
                since = max(graph.trend_edges[LATELY[age % len(LATELY)]], site.undated_until)
                is_last = age == len(LATELY) or own[TRUSTEES] == 0
                weights[TRUSTEES_LATELY] = 0 if is_last else own[TRUSTEES] * 0.4**age
                strengths = load(weights, 0)
                while entry >= len(items) - count and (
                    is_last or stamps[entry] >> KIND_BITS > since
                ):
                    kind = stamps[entry] & KIND_MASK
                    vote = multiply(strengths, repeat(interest(values[entry]) * site.worth[kind]))
                    used = _cast(
                        neighbours.votes,
                        used,
                        items[entry],
                        vote,
                        context.public_ratings and kind == RATING,
                    )
                    entry -= 1
    neighbours.votes.rows[0] = used


@step
def _ask_latest_actors(graph: Graph, context: Context, neighbours: Neighbours) -> None:
    """No training is needed, so this also knows what follows an item that is newer than it."""
    ties, weights = neighbours.ties, neighbours.units[1]
    used = whole(neighbours.votes.rows[0])
    store(weights, 0, repeat(0.0))
    for at in range(min(context.recent_length, LATEST_SOURCES)):
        source = whole(context.items[at])
        people, _, moments = entries(graph, ACTORS, source)
        share = context.interests[at] * np.sqrt(context.recency[FAST, at])
        for actor in range(max(len(people) - (CONFIG.latest_actors >> min(at, 1)), 0), len(people)):
            person = whole(people[actor])
            if person == context.identity or not is_established(graph, person):
                continue
            slot, ties.rows[0] = enter(ties, whole(ties.rows[0]), people[actor])
            if ties.sums[slot, _WAS_ASKED] or is_blocked(graph, context.user, person):
                continue
            ties.sums[slot, _WAS_ASKED] = 1
            items, values, stamps = entries(graph, ACTIONS, person)
            middle = seek(items, stamps, ACTIONS, source, moments[actor])[0]
            for entry in range(max(middle - REACH, 0), min(middle + REACH + 1, len(items))):
                strength = share * interest(values[entry]) * (entry != middle)
                weights[WENT_ON_TO] = strength / (entry - middle) if entry > middle else 0.0
                weights[WERE_AROUND] = strength
                is_public = context.public_ratings and stamps[entry] & KIND_MASK == RATING
                used = _cast(neighbours.votes, used, items[entry], load(weights, 0), is_public)
    neighbours.votes.rows[0] = used


@small_step
def _cast(votes: Tally, used: int, item: int, vote: Floats, is_public: bool) -> int:
    slot, used = enter(votes, used, item)
    offset = 2 * LANES * slot
    store(votes.sums, offset, add(vote, load(votes.sums, offset)))
    if not is_public:
        store(votes.sums, offset + LANES, maximum(vote, load(votes.sums, offset + LANES)))
    return used


@step
def _settle_votes(context: Context, neighbours: Neighbours) -> None:
    votes, minus = neighbours.votes, repeat(-1.0)
    for slot in range(1, votes.rows[0] + 1):
        sums = load(votes.sums, 2 * LANES * slot)
        others = add(sums, multiply(minus, load(votes.sums, 2 * LANES * slot + LANES)))
        least = maximum(multiply(minus, sums), multiply(repeat(-2.0), others))
        store(votes.sums, 2 * LANES * slot, multiply(minus, least))
    for at in range(context.length):
        store(votes.sums, 2 * LANES * votes.slots[context.items[at]], repeat(0.0))
    find_units(votes, whole(0), VOTE_FLOOR, neighbours.units[0])
