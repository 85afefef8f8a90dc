"""Item-to-item links for the whole catalogue: the strongest weights of each block's regressions."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints, Longs
from app.jit.compiled import kernel
from app.jit.lanes import LANES, load, load_bytes, multiply, total
from app.recommend.config import CONFIG
from app.recommend.ranker import Factors, Links
from app.recommend.retrieval.links import EASE, LEAN_EASE, LIKE_EASE, NEXT, TOGETHER
from trainer.ranking.blocks import Blocks, ItemBlock
from trainer.ranking.regressions import fit_ease, fit_order
from trainer.ranking.training_set import TrainingSet
from trainer.run import Run
from trainer.workers import Threads

LINKS_PER_ROOT = 40  # of the source's number of actions
LINK_LIMITS = (64, CONFIG.most_links)
# How much each lane counts when a source's links are chosen
IMPORTANCE = np.array([1, 0.7, 0.4, 0, 1.2, 0.4, 0.6, 0.1], np.float32)
# And in retrieval, once all lanes are made equally large: for lasting taste, and for recent actions
MIXES = np.array([[1, 0.7, 0.3, 0, 0.2, 0.1, 0, 0], [0.3, 0, 0.2, 0, 1, 0.3, 0.4, 0.1]])
UNIT_SAMPLE = 2000  # sources
ROWS_AT_ONCE = 64
BLOCKS_AT_ONCE = 32


class Lanes(NamedTuple):
    """The first fields of `Links`."""

    starts: Longs
    targets: Ints
    steps: NDArray[np.int8]
    scales: Floats


def fit_links(training: TrainingSet, factors: Factors, run: Run) -> Links:
    blocks = Blocks(training, factors.vectors[factors.item_places[training.items]])
    cores, parts = blocks.cores, []
    if len(cores) == 1:  # its regressions are all that can run side by side
        parts.append(_fit_block(blocks.around(cores[0]), run.threads))
    for first in range(len(parts), len(cores), BLOCKS_AT_ONCE):
        some = run.threads.each(blocks.around, cores[first : first + BLOCKS_AT_ONCE])
        parts += (run.cluster or run.threads).each(_fit_block, some)
        run.report(len(parts) / len(cores))
    lanes = _joined(parts, [training.items[core] for core in cores], training.item_count)
    return _with_pulls(lanes, training)


def _fit_block(block: ItemBlock, threads: Threads | None = None) -> Lanes:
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


def _strongest(lanes: dict[int, Floats], items: Ints, action_counts: Ints) -> Lanes:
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
    return Lanes(starts, np.concatenate(targets), np.concatenate(steps), scales)


def _joined(parts: list[Lanes], sources: list[Ints], item_count: int) -> Lanes:
    starts, scales = np.zeros(item_count + 1, np.int64), np.zeros((item_count, LANES), np.float32)
    for part, own in zip(parts, sources, strict=True):
        starts[own + 1], scales[own] = np.diff(part.starts), part.scales
    np.cumsum(starts, out=starts)
    links = Lanes(
        starts, np.empty(starts[-1], np.int32), np.empty((starts[-1], LANES), np.int8), scales
    )
    while parts:  # each is let go once it is copied
        part, own = parts.pop(), sources[len(parts)]
        shifts = np.repeat(starts[own] - part.starts[:-1], np.diff(part.starts))
        places = shifts + np.arange(len(shifts))
        links.targets[places], links.steps[places] = part.targets, part.steps
    return links


def _with_pulls(lanes: Lanes, training: TrainingSet) -> Links:
    """A whole history adds up many links, while after the latest actions the strongest counts."""
    sizes, columns = np.zeros(MIXES.shape), training.columns
    for item in training.items[columns[:: len(columns) // UNIT_SAMPLE + 1]].tolist():
        own = lanes.steps[lanes.starts[item] : lanes.starts[item + 1]].clip(0) * lanes.scales[item]
        sizes += np.sqrt(np.square(own).sum(axis=0)), own.max(axis=0, initial=0)
    is_used = sizes > 1e-9
    units = is_used * min(len(columns), UNIT_SAMPLE) / np.maximum(sizes, 1e-9)
    shares = MIXES / np.maximum((MIXES * is_used).sum(axis=1, keepdims=True), 1e-9)
    pulls = np.empty((len(MIXES), len(lanes.targets)), np.uint8)
    scales = np.empty((len(lanes.scales), len(MIXES)), np.float32)
    links = Links(*lanes, pulls, scales, units.astype(np.float32))
    _mix_lanes(links, (shares * units).astype(np.float32))
    return links


@kernel
def _mix_lanes(links: Links, mixes: Floats) -> None:
    """Every pull is at least one step."""
    mixed = np.empty(CONFIG.most_links, np.float32)
    for item in range(len(links.scales)):
        first, count = links.starts[item], links.starts[item + 1] - links.starts[item]
        for mix in range(len(mixes)):
            weights = multiply(load(links.scales, item * LANES), load(mixes, mix * LANES))
            largest = np.float32(1e-9)
            for at in range(count):
                mixed[at] = total(multiply(load_bytes(links.steps, (first + at) * LANES), weights))
                largest = max(largest, mixed[at])
            links.pull_scales[item, mix] = largest / 255
            for at in range(count):
                links.pulls[mix, first + at] = max(round(mixed[at] * 255 / largest), 1)
