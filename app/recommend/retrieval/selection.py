"""Picks the candidates: each source in turn adds its best eligible items that no other has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import Graph
from app.data.trends import ALL_TIME, likes_in
from app.jit.borrowing import small_step, step, whole
from app.jit.pinning import pinned
from app.recommend.config import CONFIG
from app.recommend.eligibility import Gate, is_eligible, take
from app.recommend.ranker import Factors
from app.recommend.retrieval.factors import Taste, dot, place_of
from app.recommend.retrieval.links import LASTING, RECENT, UNIT_FLOOR, Followed
from app.recommend.retrieval.neighbours import CLOSE_FRIENDS
from app.recommend.retrieval.trending import Leaders, trending_score
from app.recommend.retrieval.votes import FOLLOW_UPS, NEIGHBOURS, Votes
from app.recommend.tally import Heap, floor_of, offer

MEMBERS_TRIED = 8  # for each place that the sources leave open
NOVELTY_POWER = 0.5
NOVELTY_DEPTH = 2  # times as many of a source's best are tried


class Evidence(NamedTuple):
    """What the retrieval models made of one user."""

    taste: Sequence[Taste]
    links: Sequence[Followed]
    votes: Sequence[Votes]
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
    picker, taste, leaders = (
        Picker(graph, gate, novelty, into),
        evidence.taste[0],
        evidence.leaders[0],
    )
    links, votes = evidence.links[0], evidence.votes[0]
    neighbours, follow_ups = votes.found_counts[NEIGHBOURS], votes.found_counts[FOLLOW_UPS]
    is_recent = links.units[RECENT] * UNIT_FLOOR < 0.999
    sources = (
        (votes.found[NEIGHBOURS, :neighbours], votes.scores[NEIGHBOURS]),
        (links.items[: links.count * is_recent], links.scores[RECENT]),
        (votes.found[FOLLOW_UPS, :follow_ups], votes.scores[FOLLOW_UPS]),
        (leaders.items[: leaders.count], leaders.scores[:]),
        (links.items[: links.count], links.scores[LASTING]),
        (taste.items[: taste.count], taste.matches[:]),
    )
    quotas = (
        CONFIG.neighbour_quota + CONFIG.friend_quota * (votes.units[CLOSE_FRIENDS] > 0),
        CONFIG.recent_quota,
        CONFIG.follow_up_quota,
        CONFIG.trending_quota // (1 if is_recent else 2),
        CONFIG.link_quota,
        CONFIG.factor_quota,
    )
    size, count, shares = len(into.rows), whole(0), 0
    for source in range(len(sources)):
        shares += quotas[source] * (len(sources[source][0]) > 0)
    for source in range(len(sources)):
        items, scores = sources[source]
        if len(items):
            room, shares = (size - count) * quotas[source] // shares, shares - quotas[source]
            count = _pick(picker, count, room, items, scores[: len(items)])
    if count < size:
        count = _fill(picker, count, factors, taste, leaders.windows, members)
    return count


@pinned
def admit_candidates(gate: Gate, offered: Ints, into: Ints) -> int:
    count = 0
    for item in offered:
        if is_eligible(gate, item):
            take(gate, item)
            into[count] = item
            count += 1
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
    """Takes a band of scores at a time, until the room is full."""
    heap, held, ceiling = _room(picker, count, room), whole(0), np.float32(np.inf)
    wanted = (2 * room + count) * (NOVELTY_DEPTH if picker.novelty else 1)
    while ceiling > 0 and held < room:
        floor = floor_of(scores, wanted)
        for at in range(len(items)):
            if scores[at] > floor and scores[at] <= ceiling:
                held = _consider(picker, heap, held, scores[at], whole(items[at]))
        ceiling, wanted = min(floor, ceiling), 4 * wanted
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
