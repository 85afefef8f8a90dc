"""Sums over the few rows of a large table that one request touches, and the best of them."""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.jit.borrowing import small_step, step
from app.jit.lanes import LANES, aligned_zeros, repeat, store

HALVINGS = 10


class Tally(NamedTuple):
    """Slot 0 stands for every row that was not entered: its sums stay 0."""

    slots: Ints  # row -> slot
    rows: Ints  # slot -> row. The first holds the last slot in use.
    sums: Floats  # [slot, lane]


def new_tally(row_count: int, capacity: int) -> Tally:
    slot_count = min(row_count, capacity) + 1
    return Tally(
        np.zeros(row_count, np.int32),
        np.zeros(slot_count, np.int32),
        aligned_zeros(slot_count, LANES),
    )


@step
def reset(tally: Tally) -> None:
    used = tally.rows[0] + 1
    for slot in range(1, used):
        tally.slots[np.uint32(tally.rows[slot])] = 0
    for offset in range(0, used * LANES, LANES):
        store(tally.sums, offset, repeat(0.0))
    tally.rows[0] = 0


@small_step
def enter(tally: Tally, used: int, row: int) -> tuple[int, int]:
    """The row's slot, and the last slot in use, which the caller keeps and then writes back."""
    held = np.int64(tally.slots[np.uint32(row)]).item()
    used += held == 0
    slot = held + used * (held == 0)
    tally.slots[np.uint32(row)], tally.rows[np.uint32(slot)] = slot, row
    return slot, used


@step
def floor_of(scores: Floats, wanted: int) -> np.float32:
    """A score that a few more than so many exceed, or else 0.

    Counting takes eight at a time, so this is far quicker than to let a heap find its own level.
    """
    low = high = np.float32(0)
    if len(scores) <= 2 * wanted:
        return low
    for at in range(len(scores)):
        high += scores[at] * scores[at]
    high = np.sqrt(high / np.float32(wanted))  # no more than so many can be larger
    for _ in range(HALVINGS):
        middle, count = np.float32(0.5) * (low + high), np.int32(0)
        for at in range(len(scores)):
            count = np.int32(count + np.int32(scores[at] > middle))
        if count < wanted:
            high = middle
            continue
        low = middle
        if 4 * count <= 5 * wanted:
            break
    return low


class Heap(NamedTuple):
    """The best rows offered so far, with the worst of them first."""

    scores: Floats
    rows: Ints


def new_heap(size: int) -> Heap:
    return Heap(np.empty(size, np.float32), np.empty(size, np.int32))


@small_step
def offer(heap: Heap, held: int, room: int, score: np.float32, row: int) -> int:
    """Returns how many are held. Of equal scores, the lower row stays."""
    if held < room:
        at = held
        while at > 0 and _is_worse(score, row, heap, (at - 1) >> 1):
            parent = (at - 1) >> 1
            heap.scores[at], heap.rows[at], at = heap.scores[parent], heap.rows[parent], parent
        heap.scores[at], heap.rows[at] = score, row
        return held + 1
    if room > 0 and not _is_worse(score, row, heap, 0):
        _replace_worst(heap, held, score, row)
    return held


@step
def best_first(heap: Heap, held: int) -> None:
    for last in range(held - 1, 0, -1):
        score, row = heap.scores[last], np.int64(heap.rows[last]).item()
        heap.scores[last], heap.rows[last] = heap.scores[0], heap.rows[0]
        _replace_worst(heap, last, score, row)


@small_step
def _replace_worst(heap: Heap, held: int, score: np.float32, row: int) -> None:
    at, child = 0, 1
    while child < held:
        other = min(child + 1, held - 1)
        child += _is_worse(heap.scores[other], heap.rows[other], heap, child)
        if _is_worse(score, row, heap, child):
            break
        heap.scores[at], heap.rows[at] = heap.scores[child], heap.rows[child]
        at, child = child, 2 * child + 1
    heap.scores[at], heap.rows[at] = score, row


@small_step
def _is_worse(score: np.float32, row: int, heap: Heap, at: int) -> bool:
    other = heap.scores[np.uint32(at)]
    return bool((score < other) | ((score == other) & (row > heap.rows[np.uint32(at)])))
