"""Item-to-item links for the whole catalogue: the strongest weights of each block's regressions."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

import numpy as np

from app.arrays import Floats, Ints
from app.jit.lanes import LANES
from app.recommend.ranker import Factors, Links
from app.recommend.retrieval.links import EASE, LEAN_EASE, LIKE_EASE, NEXT, TOGETHER
from trainer.ranking.blocks import Blocks, ItemBlock
from trainer.ranking.regressions import fit_ease, fit_order
from trainer.ranking.training_set import TrainingSet
from trainer.run import Run
from trainer.workers import Threads

LINKS_PER_ROOT = 40  # of the source's number of actions
LINK_LIMITS = (64, 256)
# How much each lane counts when a source's links are chosen
IMPORTANCE = np.array([1, 0.7, 0.4, 0, 1.2, 0.4, 0.6, 0.1], np.float32)
ROWS_AT_ONCE = 64
BLOCKS_AT_ONCE = 32


def fit_links(training: TrainingSet, factors: Factors, run: Run) -> Links:
    blocks = Blocks(training, factors.vectors[factors.item_places[training.items]])
    cores, parts = blocks.cores, []
    if len(cores) == 1:  # its regressions are all that can run side by side
        parts.append(_fit_block(blocks.around(cores[0]), run.threads))
    for first in range(len(parts), len(cores), BLOCKS_AT_ONCE):
        some = run.threads.each(blocks.around, cores[first : first + BLOCKS_AT_ONCE])
        parts += (run.cluster or run.threads).each(_fit_block, some)
        run.report(len(parts) / len(cores))
    return _joined(parts, [training.items[core] for core in cores], training.item_count)


def _fit_block(block: ItemBlock, threads: Threads | None = None) -> Links:
    actions, weights, counts = block
    tasks: list[Callable[[], Any]] = [
        partial(fit_order, actions, len(counts)),
        partial(fit_ease, actions, actions.interests, weights, len(counts)),
    ]
    if not np.array_equal(actions.likes, actions.interests):
        tasks.append(partial(fit_ease, actions, actions.likes, weights, len(counts)))
    order, (ease, together), *likes = threads.each(call, tasks) if threads else map(call, tasks)
    lanes = {EASE: ease, LEAN_EASE: ease, TOGETHER: together} | dict(enumerate(order, NEXT))
    return _strongest(lanes | ({LIKE_EASE: likes[0][0]} if likes else {}), actions.items, counts)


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
