"""Picks the candidates: each source in turn adds its best eligible items that no other has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import Graph
from app.data.trends import ALL_TIME, likes_in
from app.jit.borrowing import borrowed, small_step, step, whole
from app.jit.lanes import LANES, load, multiply, total
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.eligibility import Gate, is_eligible, take
from app.recommend.ranker import Factors
from app.recommend.retrieval.factors import Taste, dot, place_of
from app.recommend.retrieval.links import LinkScores
from app.recommend.retrieval.neighbours import CLOSE_FRIENDS, VOTE_FLOOR, Neighbours
from app.recommend.retrieval.trending import Leaders, trending_score
from app.recommend.tally import Heap, Tally, offer

# How each source mixes its lanes, once the best of each lane is 1
_LASTING_MIX = np.array([1, 0.7, 0.3, 0.2, 0.4, 0.2, 0.1, 0], np.float32)
_MEDIUM_MIX = np.array([0.3, 0, 0.2, 0, 1, 0.4, 0.3, 0.1], np.float32)
_FAST_MIX = np.array([0.2, 0, 0.1, 0, 0.7, 0.2, 0.5, 0.1], np.float32)
_NEIGHBOUR_MIX = np.array([1, 0.5, 0.3, 0.7, 0.7, 0.7, 0.7, 0.3], np.float32)
MEMBERS_TRIED = 8  # for each place that the sources leave open
NOVELTY_POWER = 0.5


class Evidence(NamedTuple):
    """What the retrieval models made of one user."""

    taste: Sequence[Taste]
    links: LinkScores
    neighbours: Neighbours
    leaders: Sequence[Leaders]


class Picker(NamedTuple):
    graph: Graph
    gate: Gate
    novelty: float
    heap: Heap


@pinned
def select_candidates(
    graph: Graph,
    factors: Factors,
    evidence: Evidence,
    gate: Gate,
    members: Ints,
    novelty: float,
    into: Heap,
) -> int:
    """`members` may be listed, the most liked first. Fills `into.rows`, if enough are eligible."""
    graph, factors, evidence, gate, members, into = borrowed(
        (graph, factors, evidence, gate, members, into)
    )
    return _select(Picker(graph, gate, novelty, into), factors, evidence, members)


@pinned
def admit_candidates(gate: Gate, offered: Ints, into: Ints) -> int:
    count = 0
    for item in offered:
        if is_eligible(borrowed(gate), item):
            take(borrowed(gate), item)
            into[count] = item
            count += 1
    return count


@step
def _select(picker: Picker, factors: Factors, evidence: Evidence, members: Ints) -> int:
    taste, leaders = evidence.taste[0], evidence.leaders[0]
    links, neighbours = evidence.links, evidence.neighbours
    has_friends = neighbours.units[0, CLOSE_FRIENDS] * VOTE_FLOOR < 0.5
    quotas = (
        CONFIG.neighbour_quota * (neighbours.votes.rows[0] > 0) + CONFIG.friend_quota * has_friends,
        CONFIG.recent_quota * (links.recent.rows[0] > 0),
        CONFIG.trending_quota // (1 if links.recent.rows[0] else 2),
        CONFIG.link_quota * (links.lasting.rows[0] > 0),
        CONFIG.factor_quota * (taste.count > 0),
    )
    size, count, shares = len(picker.heap.rows), whole(0), sum(quotas)
    for source in range(len(quotas)):
        room = (size - count) * quotas[source] // max(shares, 1)
        shares -= quotas[source]
        if source == 0:
            count = _pick_lanes(
                picker, count, room, neighbours.votes, neighbours.units, _NEIGHBOUR_MIX
            )
        elif source == 1:
            count = _pick_lanes(
                picker, count, room // 2, links.recent, links.units[1:], _MEDIUM_MIX
            )
            count = _pick_lanes(
                picker, count, room - room // 2, links.recent, links.units[2:], _FAST_MIX, LANES
            )
        elif source == 2:
            count = _pick(picker, count, room, leaders.items[: leaders.count], leaders.scores[:])
        elif source == 3:
            count = _pick_lanes(picker, count, room, links.lasting, links.units, _LASTING_MIX)
        else:
            count = _pick(picker, count, room, taste.items[: taste.count], taste.matches[:])
    if count < size:
        count = _fill(picker, count, factors, taste, leaders.windows, members)
    return count


@small_step
def _consider(picker: Picker, heap: Heap, held: int, score: np.float32, item: int) -> int:
    if not is_eligible(picker.gate, item):
        return held
    if picker.novelty:
        likes = likes_in(picker.graph, item, ALL_TIME)
        score *= (likes + np.float32(1)) ** np.float32(-NOVELTY_POWER * picker.novelty)
    return offer(heap, held, len(heap.rows), score, item)


@small_step
def _room(picker: Picker, count: int, room: int) -> Heap:
    return Heap(picker.heap.scores[count : count + room], picker.heap.rows[count : count + room])


@small_step
def _keep(picker: Picker, heap: Heap, held: int) -> int:
    for item in heap.rows[:held]:
        take(picker.gate, item)
    return held


@step
def _pick(picker: Picker, count: int, room: int, items: Ints, scores: Floats) -> int:
    heap, held, floor = _room(picker, count, room), whole(0), np.float32(0)
    for at in range(len(items) if room else 0):
        if scores[at] > floor:
            held = _consider(picker, heap, held, scores[at], whole(items[at]))
            floor = heap.scores[0] if held == room else floor
    return count + _keep(picker, heap, held)


@step
def _pick_lanes(
    picker: Picker, count: int, room: int, tally: Tally, units: Floats, mix: Floats, first: int = 0
) -> int:
    heap, held, floor = _room(picker, count, room), whole(0), np.float32(0)
    weights, width = multiply(load(units, 0), load(mix, 0)), tally.sums.shape[1]
    for slot in range(1, tally.rows[0] + 1 if room else 0):
        score = total(multiply(load(tally.sums, slot * width + first), weights))
        if score > floor:
            held = _consider(picker, heap, held, score, whole(tally.rows[slot]))
            floor = heap.scores[0] if held == room else floor
    return count + _keep(picker, heap, held)


@step
def _fill(
    picker: Picker, count: int, factors: Factors, taste: Taste, windows: int, members: Ints
) -> int:
    """Under a narrow filter the sources reach few of its items, so these are tried one by one."""
    graph, gate = picker.graph, picker.gate
    heap, held = _room(picker, count, len(picker.heap.rows) - count), whole(0)
    tries = MEMBERS_TRIED * len(heap.rows)
    # Without a filter, the members are the items as trained, and later ones follow.
    for at in range(len(members) if len(gate.mask) else len(graph.listable)):
        item = whole(members[at]) if at < len(members) else at
        if tries <= 0 and at < len(members):
            break
        if is_eligible(gate, item):
            tries -= 1
            score, place = (
                np.sqrt(trending_score(graph, windows, item)),
                place_of(factors.item_places, item),
            )
            if place >= 0 and taste.count:
                score += dot(taste.query[:], factors.vectors[place]) * taste.unit
            held = _consider(picker, heap, held, score, item)
    return count + _keep(picker, heap, held)
