"""Counting and ordering in time that follows the rows met, not the size of the community."""

import numpy as np

from app.arrays import Floats, Ints
from app.engine.ranking.borrowing import small_step, step
from app.engine.ranking.workspace import BUCKET_COUNT, Work

BUCKET_SHIFT = 17  # keeps 6 bits of a float's fraction, so a bucket is about 1% wide


@small_step
def find(slots: Ints, members: Ints, count: int, row: int) -> int:
    """The slot of a row among `members[:count]`, or `count` if it is not there.

    A stale slot cannot point back at the row (Briggs and Torczon's sparse set).
    """
    slot = np.int64(slots[np.uint32(row)])
    slot = slot if slot < count else np.int64(count)
    return int(slot) if members[np.uint32(slot)] == row else count


@small_step
def enter(slots: Ints, members: Ints, count: int, row: int) -> int:
    """As `find`, but a new row takes slot `count`, which the caller then raises."""
    slot = find(slots, members, count, row)
    slots[np.uint32(row)] = slot
    members[np.uint32(count)] = row
    return slot


@step
def clear(numbers: Floats) -> None:
    for at in range(len(numbers)):
        numbers[at] = 0


@step
def largest(scores: Floats) -> np.float32:
    """The largest score, or zero. Positive floats order as their bits do, and those vectorise."""
    top = np.int32(0)
    for at in range(len(scores)):
        bits = np.float32(scores[at]).view(np.int32)
        top = bits if bits > top else top
    return np.int32(top).view(np.float32)


@step
def rough_order(work: Work, scores: Floats) -> None:
    """Fill `work.order` with positions by falling score, to within 1%.

    Scores under 1/256 of the best keep their order.
    """
    buckets, starts, order = work.buckets, work.bucket_starts, work.order
    top = np.float32(largest(scores)).view(np.int32)
    for at in range(len(scores)):
        bucket = (top - np.float32(scores[at]).view(np.int32)) >> BUCKET_SHIFT
        buckets[at] = bucket if bucket < BUCKET_COUNT and scores[at] > 0 else BUCKET_COUNT - 1
    for bucket in range(BUCKET_COUNT):
        starts[bucket] = 0
    for at in range(len(scores)):
        starts[buckets[at]] += 1
    passed = 0
    for bucket in range(BUCKET_COUNT):
        starts[bucket], passed = passed, passed + starts[bucket]
    for at in range(len(scores)):
        bucket = buckets[at]
        place = starts[bucket]
        order[place], starts[bucket] = at, place + 1
