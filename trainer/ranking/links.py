"""Item-to-item links for the whole catalogue.

A dense regression cannot span a large catalogue. So items that point alike form a core, the items
that their people also meet are put around it, and the regressions within that block give the
core's links. A small catalogue is one block.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Longs
from app.jit.lanes import LANES
from app.recommend.ranker import Factors, Links
from app.recommend.retrieval.index import partition
from app.recommend.retrieval.links import EASE, LEAN_EASE, LIKE_EASE, NEXT, TOGETHER
from trainer.ranking.regressions import fit_ease, fit_order, user_weights
from trainer.ranking.training_set import TrainingSet
from trainer.run import Run

BLOCK_PER_ROOT = 160  # of an item's mean number of actions, which keeps time linear in actions
BLOCK_LIMITS = (640, 2048)
CORE_SHARE = 0.25
LINKS_PER_ROOT = 40  # of the source's number of actions
LINK_LIMITS = (64, 256)
# How much each lane counts when a source's links are chosen
IMPORTANCE = np.array([1, 0.7, 0.4, 0, 1.2, 0.4, 0.6, 0.1], np.float32)
ROWS_AT_ONCE = 64
BLOCKS_PER_REPORT = 8


def fit_links(training: TrainingSet, factors: Factors, run: Run) -> Links:
    count, action_count = len(training.items), len(training.users)
    size = int(np.clip(BLOCK_PER_ROOT * np.sqrt(action_count / max(count, 1)), *BLOCK_LIMITS))
    vectors = factors.vectors[factors.item_places[training.items]]
    is_cheaper_whole = count**2 * CORE_SHARE <= size**2
    cores = partition(vectors, count if is_cheaper_whole else int(CORE_SHARE * size))
    shape = (len(training.history_lengths), count)
    where = (training.users, training.columns)
    by_user = sparse.csr_array((np.arange(1, action_count + 1), where), shape=shape)
    by_column, weights = by_user.T.tocsr(), user_weights(training.history_lengths)
    by_user.data = np.ones(action_count, np.float32)

    def fit_block(core: Longs) -> Links:
        block = _with_halo(core, size, by_user, by_column)
        chosen = np.sort(by_column[block].data) - 1
        # With one block, the cores would idle but for its three regressions.
        each = run.threads.each if len(cores) == 1 else lambda task, parts: list(map(task, parts))
        lanes = _fit_lanes(_within(training, block, chosen), len(core), weights, each)
        return _strongest(lanes, training.items[block], np.diff(by_column.indptr)[core])

    parts = list(map(fit_block, cores)) if len(cores) == 1 else []
    for first in range(len(parts), len(cores), BLOCKS_PER_REPORT * run.threads.count):
        parts += run.threads.each(fit_block, cores[first:][: BLOCKS_PER_REPORT * run.threads.count])
        run.report(len(parts) / len(cores))
    return _joined(parts, [training.items[core] for core in cores], training.item_count)


def _with_halo(
    core: Longs, size: int, by_user: sparse.csr_array, by_column: sparse.csr_array
) -> Longs:
    if len(core) == by_user.shape[1]:
        return core
    users, shared = np.unique(by_column[core].indices, return_counts=True)
    histories = by_user[users]
    votes = (shared / np.diff(histories.indptr) ** 0.7).astype(np.float32) @ histories
    votes[core] = 0
    halo = np.argpartition(-votes, size - len(core))[: size - len(core)]
    return np.concatenate([core, np.sort(halo[votes[halo] > 0])])


def _within(training: TrainingSet, block: Longs, chosen: Longs) -> TrainingSet:
    columns = np.zeros(len(training.items), np.int32)
    columns[block] = np.arange(len(block))
    return training._replace(
        items=training.items[block],
        users=training.users[chosen],
        columns=columns[training.columns[chosen]],
        interests=training.interests[chosen],
        likes=training.likes[chosen],
        positions=training.positions[chosen],
    )


def _fit_lanes(
    block: TrainingSet,
    sources: int,
    weights: Floats,
    each: Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]],
) -> dict[int, Floats]:
    """By lane, [source, target] the weights, for the block's first columns as sources."""
    tasks = [
        partial(fit_order, block, sources),
        partial(fit_ease, block, block.interests, weights, sources),
    ]
    if not np.array_equal(block.likes, block.interests):
        tasks.append(partial(fit_ease, block, block.likes, weights, sources))
    order, (ease, together), *likes = each(lambda task: task(), tasks)
    lanes = {EASE: ease, LEAN_EASE: ease, TOGETHER: together} | dict(enumerate(order, NEXT))
    return lanes | ({LIKE_EASE: likes[0][0]} if likes else {})


def _strongest(lanes: dict[int, Floats], items: Ints, action_counts: Ints) -> Links:
    """Each source's most important links, as bytes."""
    wanted = (LINKS_PER_ROOT * np.sqrt(action_counts)).clip(*LINK_LIMITS)
    most = min(int(wanted.max()), len(items))
    scales = np.zeros((len(wanted), LANES), np.float32)
    lengths, targets, steps = [], [], []
    for first in range(0, len(wanted), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        importance = np.zeros(lanes[EASE][rows].shape, np.float32)
        for lane, weights in lanes.items():
            sizes = np.abs(weights[rows])
            scales[rows, lane] = sizes.max(axis=1) / 127 + np.float32(1e-20)
            if IMPORTANCE[lane]:
                sizes *= IMPORTANCE[lane] / 127 / scales[rows, lane, None]
                importance += np.square(sizes, out=sizes)
        best = np.argpartition(-importance, most - 1, axis=1)[:, :most]
        importance = np.take_along_axis(importance, best, 1)
        best = np.take_along_axis(best, np.argsort(-importance, axis=1), 1)
        kept = np.arange(most) < np.minimum(wanted[rows], (importance > 1e-6).sum(axis=1))[:, None]
        found = np.zeros((*best.shape, LANES), np.int8)
        for lane, weights in lanes.items():
            found[..., lane] = np.rint(
                np.take_along_axis(weights[rows], best, 1) / scales[rows, lane, None]
            )
        lengths.append(kept.sum(axis=1))
        targets.append(items[best[kept]])
        steps.append(found[kept])
    starts = np.cumsum(np.concatenate([[0], *lengths]))
    return Links(starts, np.concatenate(targets), np.concatenate(steps), scales)


def _joined(parts: list[Links], sources: list[Ints], item_count: int) -> Links:
    starts, scales = np.zeros(item_count + 1, np.int64), np.zeros((item_count, LANES), np.float32)
    for part, own in zip(parts, sources, strict=True):
        starts[own + 1], scales[own] = np.diff(part.starts), part.scales
    np.cumsum(starts, out=starts)
    links = Links(
        starts, np.empty(starts[-1], np.int32), np.empty((starts[-1], LANES), np.int8), scales
    )
    for part, own in zip(parts, sources, strict=True):
        shifts = np.repeat(starts[own] - part.starts[:-1], np.diff(part.starts))
        places = shifts + np.arange(len(shifts))
        links.targets[places], links.steps[places] = part.targets, part.steps
    return links
