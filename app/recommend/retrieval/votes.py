"""What the people around a user picked, as votes for items.

Of any sum of votes, the strongest private one counts for no more than all the others together, so
one person's actions never show through by themselves.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import ACTIONS, ACTORS, KIND_MASK, RATING, Graph, entries, seek
from app.data.trends import WINDOWS, after
from app.jit.borrowing import small_step, step, whole
from app.jit.lanes import LANES, add, load, maximum, multiply, repeat, store, total
from app.jit.pinning import pinned
from app.rating.standing import is_blocked, is_established
from app.recommend.config import CONFIG
from app.recommend.context import FAST, Context, interest
from app.recommend.ranker import Site
from app.recommend.retrieval.neighbours import (
    ASKED_LIMIT,
    CLOSE_FRIENDS,
    CO_ACTORS,
    FRIENDS_OF_FRIENDS,
    HAS_VOTED,
    LATEST_SOURCES,
    PEOPLE_CAPACITY,
    TRUSTEES,
    WAS_ASKED,
    Neighbours,
    fetch_ends,
    walk_steps,
)
from app.recommend.tally import best_first, enter, floor_of, offer

# The lanes of a vote are the neighbourhoods, and then these.
TRUSTEES_LATELY = 5
WENT_ON_TO = 6  # what the latest people to meet the user's last items did next
WERE_AROUND = 7  # and what they did just before or after
SUMS, STRONGEST, WIDTH = range(0, 3 * LANES, LANES)  # of an item
NEIGHBOURS, FOLLOW_UPS = range(2)  # retrieval sums them apart, since one person may be in both

_MIX = np.array([1, 0.5, 0.3, 0.7, 0.7, 0.7, 0.7, 0.3], np.float32)  # in retrieval
REACH = 4  # actions before and after
FEWEST_VOTES = 6  # read from each friend, once the budget is spent
LATELY = (WINDOWS.index(2048), WINDOWS.index(8192), WINDOWS.index(32768))
_BALLOTS = 3 * CONFIG.voters * (len(LATELY) + 1) + LATEST_SOURCES * (2 * REACH + 1)
_CAPACITY = (
    CONFIG.walk_steps
    + 2 * CONFIG.vote_steps
    + 3 * (CONFIG.votes_per_voter + CONFIG.voters * FEWEST_VOTES)
    + (2 * REACH + 1) * ASKED_LIMIT
)


class Votes:
    count: int
    items: Annotated[Ints, _CAPACITY]
    strengths: Annotated[Floats, _CAPACITY]
    secrets: Annotated[Floats, _CAPACITY]  # the strength again, unless the action is public
    ballots: Annotated[Ints, _CAPACITY]
    # A ballot is the weight that some votes have in each lane.
    ballot_count: int
    weights: Annotated[Floats, _BALLOTS, LANES]
    units: Annotated[Floats, LANES]  # one over the root of the sum of the voters' squared weights
    # The items that the votes lead to, by NEIGHBOURS and FOLLOW_UPS
    found_counts: Annotated[Ints, 2]
    found: Annotated[Ints, 2, _CAPACITY + 1]
    scores: Annotated[Floats, 2, _CAPACITY + 1]
    # Room to work in
    mixes: Annotated[Floats, _BALLOTS]
    ties: Annotated[Floats, PEOPLE_CAPACITY]


@pinned
def collect_votes(
    graph: Graph,
    site: Site,
    contexts: Sequence[Context],
    neighbours: Neighbours,
    sums: Floats,
    into: Sequence[Votes],
) -> None:
    """`sums` is two zeros for each item, and is left so."""
    context, votes = contexts[0], into[0]
    votes.count = votes.ballot_count = 0
    squares = votes.units[:]
    store(squares, 0, repeat(0.0))
    for circle in (CLOSE_FRIENDS, CO_ACTORS, FRIENDS_OF_FRIENDS):
        if circle == CO_ACTORS or context.friend_count:
            _ask_circle(graph, site, context, neighbours, votes, circle)
    follow_ups = votes.count
    _ask_latest_actors(graph, site, context, neighbours, votes)
    squares[TRUSTEES_LATELY] = squares[TRUSTEES]
    squares[WENT_ON_TO] = squares[WERE_AROUND] = 1
    for lane in range(LANES):
        votes.units[lane] = squares[lane] ** -0.5 if squares[lane] > 1e-20 else 0
    mix = multiply(load(votes.units[:], 0), load(_MIX, 0))
    for ballot in range(votes.ballot_count):
        votes.mixes[ballot] = total(multiply(load(votes.weights[ballot], 0), mix))
    for part, first, stop in ((NEIGHBOURS, 0, follow_ups), (FOLLOW_UPS, follow_ups, votes.count)):
        _find_items(votes, whole(part), first, stop, sums)


@step
def sum_votes(votes: Votes, slots: Floats, into: Floats, first: int) -> None:
    """`slots[item, 0]` is the item's row of `into`, or 0. Its sums start at the column `first`."""
    for vote in range(votes.count):
        slot = slots[np.uint32(votes.items[vote]), 0]
        if slot > 0:
            own, weights = (
                into[np.uint32(slot), first:],
                load(votes.weights[votes.ballots[vote]], 0),
            )
            store(own, SUMS, add(multiply(weights, repeat(votes.strengths[vote])), load(own, SUMS)))
            secret = multiply(weights, repeat(votes.secrets[vote]))
            store(own, STRONGEST, maximum(secret, load(own, STRONGEST)))
    for slot in range(len(into)):
        own = into[slot, first:]
        for lane in range(LANES):
            own[lane] = _settled(own[SUMS + lane], own[STRONGEST + lane])


@small_step
def _settled(sum_of_votes: np.float32, strongest: np.float32) -> np.float32:
    return min(sum_of_votes, np.float32(2) * (sum_of_votes - strongest))


@step
def _find_items(votes: Votes, part: int, first: int, stop: int, sums: Floats) -> None:
    found, scores, count = votes.found[part], votes.scores[part], np.uint64(0)
    for at in range(first, stop):
        vote = np.uint32(at)
        own, mix = sums[np.uint32(votes.items[vote])], votes.mixes[np.uint32(votes.ballots[vote])]
        pull, found[count] = mix * votes.strengths[vote], votes.items[vote]
        count += np.uint64((own[0] == 0) & (pull > 0))
        own[0], own[1] = own[0] + pull, max(own[1], mix * votes.secrets[vote])
    kept = np.uint64(0)
    for at in range(count):
        own = sums[np.uint32(found[at])]
        found[kept], scores[kept] = found[at], _settled(own[0], own[1])
        kept += np.uint64(scores[kept] > 0)
        own[0] = own[1] = 0
    votes.found_counts[part] = kept


@step
def _ask_circle(
    graph: Graph, site: Site, context: Context, neighbours: Neighbours, votes: Votes, circle: int
) -> None:
    ties, heap, held = neighbours.ties, neighbours.heap, whole(0)
    # Friends were entered first.
    count = min(ties.rows[0], context.friend_count) if circle == CLOSE_FRIENDS else ties.rows[0]
    strengths = votes.ties[:count]
    for at in range(count):
        strengths[at] = ties.sums[at + 1, circle]
    floor = floor_of(strengths, len(heap.rows))
    for at in range(count):
        if strengths[at] > floor:
            held = offer(heap, held, len(heap.rows), strengths[at], at + 1)
    best_first(heap, held)
    for slot in heap.rows[:held]:
        fetch_ends(entries(graph, ACTIONS, whole(ties.rows[slot])))
    steps = walk_steps(site, context) if circle == CO_ACTORS else CONFIG.vote_steps
    for slot in heap.rows[:held]:
        own = ties.sums[slot]
        if own[HAS_VOTED] or (steps <= 0 and circle != CLOSE_FRIENDS):
            continue
        own[HAS_VOTED] = 1
        items, values, stamps = entries(graph, ACTIONS, whole(ties.rows[slot]))
        stop = len(items)
        oldest = max(stop - (CONFIG.votes_per_voter if steps > 0 else FEWEST_VOTES), 0)
        steps -= stop - oldest
        for lane in range(TRUSTEES_LATELY):
            votes.units[lane] += own[lane] * own[lane]
        for age in range(len(LATELY) + 1):  # from the newest, a stretch of time at a time
            first, lately = oldest, 0.0
            if age < len(LATELY) and own[TRUSTEES] > 0:
                since = max(graph.trend_edges[LATELY[age]], site.undated_until)
                first, lately = oldest + after(stamps[oldest:stop], since), own[TRUSTEES] * 0.4**age
            if first < stop:
                weights = votes.weights[votes.ballot_count]
                store(weights, 0, load(own, 0))
                weights[TRUSTEES_LATELY], weights[WENT_ON_TO], weights[WERE_AROUND] = lately, 0, 0
                row = items[first:stop], values[first:stop], stamps[first:stop]
                _cast(site, context, votes, row, votes.ballot_count, whole(0))
                votes.ballot_count, stop = votes.ballot_count + 1, first


@step
def _ask_latest_actors(
    graph: Graph, site: Site, context: Context, neighbours: Neighbours, votes: Votes
) -> None:
    """No training is needed, so this also knows what follows an item that is newer than it."""
    ties = neighbours.ties
    for at in range(min(context.recent_length, LATEST_SOURCES)):
        source, share = whole(context.items[at]), context.interests[at]
        share *= np.sqrt(context.recency[FAST, at])
        centre = votes.ballot_count + REACH
        for distance in range(-REACH, REACH + 1):
            weights = votes.weights[centre + distance]
            store(weights, 0, repeat(0.0))
            weights[WENT_ON_TO] = share / distance if distance > 0 else 0
            weights[WERE_AROUND] = share * (distance != 0)
        votes.ballot_count = centre + REACH + 1
        people, _, moments = entries(graph, ACTORS, source)
        oldest = max(len(people) - (CONFIG.latest_actors >> min(at, 1)), 0)
        for person in people[oldest:]:
            fetch_ends(entries(graph, ACTIONS, whole(person)))
        for actor in range(oldest, len(people)):
            person = whole(people[actor])
            if person == context.identity or not is_established(graph, person):
                continue
            slot, ties.rows[0] = enter(ties, whole(ties.rows[0]), people[actor])
            if ties.sums[slot, WAS_ASKED] or is_blocked(graph, context.user, person):
                continue
            ties.sums[slot, WAS_ASKED] = 1
            items, values, stamps = entries(graph, ACTIONS, person)
            middle = seek(items, stamps, ACTIONS, source, moments[actor])[0]
            first, stop = max(middle - REACH, 0), middle + REACH + 1
            row = items[first:stop], values[first:stop], stamps[first:stop]
            _cast(site, context, votes, row, centre + first - middle, whole(1))


@step
def _cast(
    site: Site,
    context: Context,
    votes: Votes,
    row: tuple[Ints, Floats, Longs],
    ballot: int,
    stride: int,
) -> None:
    """Each later action of the row has a ballot that is `stride` further on."""
    (items, values, stamps), is_shown = row, context.public_ratings
    for entry in range(len(items)):
        vote, kind = np.uint32(votes.count + entry), stamps[entry] & KIND_MASK
        strength = interest(values[entry]) * site.worth[kind]
        votes.items[vote], votes.strengths[vote] = items[entry], strength
        votes.secrets[vote] = np.float32(0) if is_shown and kind == RATING else strength
        votes.ballots[vote] = ballot + stride * entry
    votes.count += len(items)
