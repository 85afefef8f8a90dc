"""The current vector of a user or an item: as trained, or solved from what was written since."""

from typing import NamedTuple

import numpy as np

from app.arrays import Flags, Floats, Ints, Longs
from app.data.graph import (
    BLOCKED_BY,
    BLOCKS,
    CATEGORIES,
    RATED,
    RATERS,
    TRUSTED_BY,
    TRUSTS,
    Graph,
    degree,
    fetch_extent,
    row,
    row_digest,
)
from app.jit.borrowing import small_step, spliced, step, whole
from app.jit.compiled import inner
from app.jit.lanes import LANES, prefetch
from app.jit.pinning import pinned
from app.rating.factors import LOG_COUNT, FactorModel, Side, edge_digest
from app.rating.newton import refine
from app.rating.standing import count_established, is_blocked, keep_raters

MOST_RATERS = 200  # an item is solved from this many of its ratings, so that lists stay quick
SOLVED_LIMIT = 4096
_OF_USERS = sum(1 << relation for relation in (RATED, TRUSTS, TRUSTED_BY, BLOCKS, BLOCKED_BY))


class SolvedItems(NamedTuple):
    """Vectors solved for items that have outgrown their trained ones, as trending items have."""

    digests: Longs
    vectors: Floats
    checked: Flags  # per user: their rows in the snapshot are those that were trained on


def no_solved_items(model: FactorModel, limit: int = SOLVED_LIMIT) -> SolvedItems:
    width = model.items.vectors.shape[1]
    checked = np.zeros(len(model.user_digests), np.bool_)
    return SolvedItems(np.zeros(limit, np.int64), np.empty((limit, width), np.float32), checked)


def current_vectors(
    model: FactorModel, graph: Graph, solved: SolvedItems, relation: np.int64, rows: Ints
) -> Floats:
    """Of users for RATED, and of items for RATERS."""
    side = model.users if relation is RATED else model.items
    vectors = np.empty((len(rows), side.vectors.shape[1]), np.float32)
    _find_vectors(model, graph, solved, relation, rows, vectors)
    return vectors


@pinned
def _find_vectors(
    model: FactorModel,
    graph: Graph,
    solved: SolvedItems,
    relation: np.int64,
    rows: Ints,
    into: Floats,
) -> None:
    is_user, width = relation == RATED, into.shape[1]
    trained = model.users.vectors if is_user else model.items.vectors
    for index in rows:
        fetch_extent(graph, relation, index)
        for k in range(0, width, 2 * LANES):
            prefetch(trained, index * width + k)
    for at in range(len(rows)):
        index, vector = whole(rows[at]), into[at]
        if at and index == rows[at - 1]:
            found = into[at - 1]
        elif (
            _is_user_as_trained(model, graph, solved.checked, index)
            if is_user
            else is_as_trained(model, graph, index)
        ):
            found = trained[index]
        else:
            slot = index % len(solved.digests)
            found = vector if is_user else solved.vectors[slot]
            digest = 0 if is_user else _item_digest(model, graph, index)
            if is_user or solved.digests[slot] != digest:
                _solve(model, graph, relation, index, found)
            if not is_user:
                solved.digests[slot] = digest
        for k in range(width):
            vector[k] = found[k]


@step
def _is_user_as_trained(model: FactorModel, graph: Graph, checked: Flags, user: int) -> bool:
    if not 0 <= user < len(model.user_digests):
        return False
    if user < len(graph.patched) and graph.patched[user] & _OF_USERS:
        return _has_trained_rows(model, graph, user)
    checked[user] = checked[user] or _has_trained_rows(model, graph, user)
    return bool(checked[user])


@step
def _has_trained_rows(model: FactorModel, graph: Graph, user: int) -> bool:
    ratings = row_digest(graph, RATED, user)
    # Without ratings there is nothing to solve, and the prior is the same for everyone alike.
    if ratings == 0 or ratings != model.user_digests[user, 0]:
        return False
    uses_trust = model.trust_precision > 0
    for group in range(len(model.users.feature_groups)):
        uses_trust |= model.users.feature_groups[group, 0] >= TRUSTS
    return not uses_trust or bool(edge_digest(graph, user) == model.user_digests[user, 1])


@step
def _item_digest(model: FactorModel, graph: Graph, item: int) -> int:
    """Changes with anything that the item's vector is solved from, and is not 0."""
    digest = row_digest(graph, RATERS, item) + row_digest(graph, CATEGORIES, item) + item + 2
    # A rater who becomes established starts to count. The newest accounts are the last.
    digest += count_established(graph, row(graph, RATERS, item)[0][-MOST_RATERS:]) << 32
    return int(digest + code_digest(model, item))


@small_step
def is_as_trained(model: FactorModel, graph: Graph, item: int) -> bool:
    """Unless the item had few ratings then and has doubled them, or has lost all."""
    if not 0 <= item < len(model.item_counts):
        return False
    trained, now = model.item_counts[item], degree(graph, RATERS, item)
    return bool(now > 0 and (now < 2 * trained or 2 * trained > MOST_RATERS))


@small_step
def code_digest(model: FactorModel, item: int) -> int:
    """Changes with what the item's text says of its ratings, and is 0 if it says nothing."""
    digest = 0
    for code in range(len(model.code_weights) if 0 <= item < len(model.item_codes) else 0):
        digest = 31 * digest + int(model.item_codes[item, code] * 2**30)
    return digest


@inner
def _solve(
    model: FactorModel, graph: Graph, relation: np.int64, index: int, vector: Floats
) -> None:
    """The most probable vector, with the other side held as trained."""
    is_user = relation == RATED
    side = model.users if is_user else model.items
    partners, ratings = counted_row(graph, model.newcomer_allowance, relation, index)
    size, count = len(side.prior_mean), len(partners)
    trained = 0
    if 0 <= index < (len(model.user_digests) if is_user else len(model.item_counts)):
        trained = model.user_digests[index, 2] if is_user else model.item_counts[index]
    _fill_prior_mean(vector, side, graph, index, partners, trained)
    if not is_user and 0 <= index < len(model.item_codes):
        for code in range(len(model.code_weights)):
            for k in range(size):
                vector[k] += model.item_codes[index, code] * model.code_weights[code, k]
    if len(model.levels):
        doubt = side.ordinal.doubt / (1 + side.ordinal.doubt_decay * count)
        vector[size], vector[size + 1] = 1, doubt + is_user / model.noise_precision

    truster = index if is_user and model.trust_precision else -1
    trustees, weights = counted_row(graph, 0.0, TRUSTS, truster)
    taken = count if is_user else min(count, MOST_RATERS)
    if taken + len(trustees) == 0:
        return
    observed = np.empty(taken + len(trustees), np.int32)
    targets = np.empty(len(observed), np.float32)
    for entry in range(taken):
        spaced = entry * count // taken
        observed[entry], targets[entry] = partners[spaced], ratings[spaced]
    for entry in range(len(trustees)):
        followers = max(len(row(graph, TRUSTED_BY, np.int64(trustees[entry]).item())[0]), 1)
        observed[taken + entry] = trustees[entry]
        targets[taken + entry] = weights[entry] * np.sqrt(followers / (len(trustees) + followers))
    refine(model, is_user, index, observed, targets, taken, vector)
    if is_user and 0 <= index < len(model.user_corrections):
        kept = np.float32(min(count / max(trained, 1), 1.0))
        for k in range(len(vector)):
            vector[k] += kept * model.user_corrections[index, k]


@inner
def counted_row(
    graph: Graph, allowance: float, relation: np.int64, index: int
) -> tuple[Ints, Floats]:
    """The entries that the model listens to."""
    columns, values = row(graph, relation, index)
    is_trust = TRUSTS <= relation <= TRUSTED_BY
    has_blocks = is_trust and degree(graph, BLOCKS, index) + degree(graph, BLOCKED_BY, index) > 0
    if relation != RATERS and not has_blocks:
        return columns, values
    people, kept = np.empty(len(columns), np.int32), np.empty(len(columns), np.float32)
    count = 0 if is_trust else keep_raters(graph, allowance, index, people, kept)[1]
    for entry in range(len(columns) * is_trust):
        people[count], kept[count] = columns[entry], values[entry]
        count += not is_blocked(graph, index, whole(columns[entry]))
    return people[:count], kept[:count]


@spliced
def _fill_prior_mean(
    mean: Floats, side: Side, graph: Graph, index: int, partners: Ints, trained: int
) -> None:
    size, count = len(side.prior_mean), len(partners)
    for k in range(size):
        mean[k] = side.prior_mean[k]
    for group in range(len(side.feature_groups)):
        relation, first = side.feature_groups[group, 0], side.feature_groups[group, 1]
        if relation == LOG_COUNT:
            log = np.float32(np.log(max(count, 1)))
            # Few ratings say that one is obscure, unless one has only just arrived.
            grown = min(float(log) / max(side.ordinal.usual_log_count, 1e-6), 1.0)
            repaid = np.float32(1.0 if trained and count else grown)
            for k in range(size):
                mean[k] += log * side.feature_weights[first, k]
                mean[k] -= repaid * side.feature_weights[first + 1, k]
            continue
        marks, values = counted_row(graph, 0.0, relation, index if relation > RATERS else -1)
        marks = marks if relation > RATERS else partners
        discount = side.feature_discount if relation <= RATERS else 0.0
        taken = min(len(marks), MOST_RATERS) if relation == RATERS else len(marks)
        share = (taken - discount) / max(taken, 1) ** (1 + side.feature_power)
        for entry in range(taken):
            mark = marks[entry if taken == len(marks) else entry * len(marks) // taken]
            if mark < side.feature_groups[group, 2]:
                is_trust = TRUSTS <= relation <= TRUSTED_BY
                weight = np.float32(share * values[entry] if is_trust else share)
                for k in range(size):
                    mean[k] += weight * side.feature_weights[first + mark, k]
