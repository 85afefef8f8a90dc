"""The classic order, by predicted rating alone. It is exact, and skips what cannot be best.

Trained items are kept in leaves, the most promising first. A leaf's ranges bound the margins of its
items, and an item whose two margins are both under another's has the lower rating.
"""

from typing import NamedTuple

import numpy as np

from app.arrays import Flags, Floats, Ints
from app.data.graph import RATED, RATERS, Graph, entries, is_patched
from app.jit.borrowing import small_step, step, whole
from app.jit.pinning import pinned
from app.rating.factors import FactorModel
from app.rating.foldin import is_as_trained
from app.rating.levels import LOWER
from app.rating.predict import product_of, rate_vectors
from app.recommend.eligibility import Gate, is_eligible
from app.recommend.tally import Heap, offer

LEAF = 16
LEAST, MOST = range(2)
BIAS, LENGTH, SCALE, VARIANCE = range(4)
ROUNDING = 1e-4


class RatingLeaves(NamedTuple):
    items: Ints
    ranges: Floats  # [leaf, trait, LEAST or MOST]
    outgrown: Ints  # the items in no leaf: their vectors were not as trained even then


def rating_leaves(model: FactorModel, graph: Graph) -> RatingLeaves:
    """Holds for the graph and for any patch of it."""
    is_trained = np.empty(len(graph.listable), np.bool_)
    _mark_trained(model, graph, is_trained)
    items, rank = np.flatnonzero(is_trained), len(model.users.prior_mean) - 1
    vectors, users = model.items.vectors, model.users.vectors[:1000, :rank]
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors[:, :rank], vectors[:, :rank]))
    traits = np.column_stack([vectors[:, rank], lengths, vectors[:, rank + 1 :]])[items]
    usual_length = np.sqrt(np.square(users).sum() / max(len(users), 1))
    order = np.argsort(-traits[:, BIAS] - usual_length * traits[:, LENGTH])
    ranges = np.zeros((-(-len(items) // LEAF), VARIANCE + 1, 2), np.float32)
    for end, extreme in enumerate((np.minimum, np.maximum)):
        firsts = np.arange(0, len(items), LEAF)
        ranges[:, : traits.shape[1], end] = extreme.reduceat(traits[order], firsts)
    outgrown = np.flatnonzero(~is_trained)
    return RatingLeaves(items[order].astype(np.int32), ranges, outgrown.astype(np.int32))


@pinned
def _mark_trained(model: FactorModel, graph: Graph, marks: Flags) -> None:
    for item in range(len(marks)):
        marks[item] = is_as_trained(model, graph, item)


MEMBERS_SCANNED = 4096  # a filter that admits more only bars the others


class Scan(NamedTuple):
    model: FactorModel
    graph: Graph
    gate: Gate
    user: int
    taste: Floats  # the user's current vector
    best: Heap  # of the items that are as trained
    others: Ints  # the rest, whose vectors have to be solved


@pinned
def scan_best_rated(scan: Scan, leaves: RatingLeaves, members: Ints) -> tuple[int, int]:
    """Takes the members if there are any, and else all items. Counts the best and the others."""
    graph, taste, rank = scan.graph, scan.taste, len(scan.model.users.prior_mean) - 1
    if len(members):
        return _visit(scan, members, whole(0), np.bool_(False))
    count = 0
    for item in range(len(graph.listable)):
        if item >= len(leaves.items) + len(leaves.outgrown) or is_patched(graph, RATERS, item):
            scan.others[count], count = item, count + 1
    for item in leaves.outgrown:
        if not is_patched(graph, RATERS, item):
            scan.others[count], count = item, count + 1
    held, others = _visit(scan, scan.others[:count], whole(0), np.bool_(False))

    squares = np.float32(0)
    for k in range(rank):
        squares += taste[k] * taste[k]
    length, bar = np.sqrt(squares), _bar(scan, held)
    for leaf in range(len(leaves.ranges)):
        ranges = leaves.ranges[leaf]
        product = taste[rank] + ranges[BIAS, MOST] + length * ranges[LENGTH, MOST] + ROUNDING
        lowest, highest = _margins(scan, np.float32(product), ranges[SCALE], ranges[VARIANCE])
        if lowest >= bar[0] or highest >= bar[1]:
            own = leaves.items[leaf * LEAF : (leaf + 1) * LEAF]
            held = _visit(scan, own, held, np.bool_(True))[0]
            bar = _bar(scan, held)
    return held, others


@step
def _visit(scan: Scan, items: Ints, held: int, is_leaf: np.bool_) -> tuple[int, int]:
    """A leaf's items are as trained, but for those in the patch, which were visited before."""
    model, graph, bar, others = scan.model, scan.graph, _bar(scan, held), 0
    given = entries(graph, RATED, scan.user)[1]
    for at in range(len(items)):
        item = whole(items[at])
        if not is_leaf and not is_as_trained(model, graph, item):
            scan.others[others] = item
            others += is_eligible(scan.gate, item)
        elif not (is_leaf and is_patched(graph, RATERS, item)):
            lowest, highest = _margins_of(scan, item)
            if (lowest >= bar[0] or highest >= bar[1]) and is_eligible(scan.gate, item):
                vector = model.items.vectors[item]
                rating = rate_vectors(model, graph, scan.taste, given, item, vector)[0]
                held = offer(scan.best, held, len(scan.best.rows), np.float32(rating), item)
                bar = _bar(scan, held)
    return held, others


@small_step
def _bar(scan: Scan, held: int) -> tuple[np.float32, np.float32]:
    """The margins of the worst item held. Some models rate by means for a user without ratings."""
    is_by_vectors = scan.model.has_biases or len(entries(scan.graph, RATED, scan.user)[1]) > 0
    if held < len(scan.best.rows) or not is_by_vectors:
        return np.float32(-np.inf), np.float32(-np.inf)
    return _margins_of(scan, whole(scan.best.rows[0]))


@small_step
def _margins_of(scan: Scan, item: int) -> tuple[np.float32, np.float32]:
    vector, rank = scan.model.items.vectors[item], len(scan.model.users.prior_mean) - 1
    product = product_of(scan.taste, vector, rank)
    return _margins(scan, product, vector[rank + 1 : rank + 2], vector[rank + 2 :])


@small_step
def _margins(
    scan: Scan, product: np.float32, scales: Floats, variances: Floats
) -> tuple[np.float32, np.float32]:
    """At most, by how many deviations an ordinal score clears the first threshold, and the last.

    `scales` and `variances` run from the least to the most that the item may have.
    """
    levels, scale, variance = scan.model.levels, scan.taste[-2:][0], scan.taste[-1]
    if len(levels) < 2:
        return product, product
    lowest = highest = np.float32(0)
    for level in (1, len(levels) - 1):
        threshold = scale * levels[level, LOWER]
        lead = product - min(threshold * scales[0], threshold * scales[-1])
        lowest = highest
        highest = lead / np.sqrt(variance + (variances[0] if lead > 0 else variances[-1]))
    return lowest, highest
