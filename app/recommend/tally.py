"""Counting and ordering in time that follows the rows met, not the size of the community."""

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.jit.borrowing import small_step, step, whole
from app.recommend.workspace import BUCKET_COUNT, Work

BUCKET_SHIFT = 17  # keeps 6 bits of a float's fraction, so a bucket is about 1% wide


@small_step
def find(stamp: int, slots: Longs, count: int, row: int) -> int:
    """The slot of a row among the `count` that this request entered, or else `count`."""
    slot = slots[np.uint32(row)] - stamp  # negative, so huge when unsigned, if it is an old one
    return whole(min(np.uint64(slot), np.uint64(count)))


@small_step
def enter(stamp: int, slots: Longs, members: Ints, count: int, row: int) -> tuple[int, int]:
    """The slot of a row, which joins `members` if it is new; and their count after that."""
    is_new = slots[np.uint32(row)] < stamp
    slot = find(stamp, slots, count, row)
    slots[np.uint32(row)], members[np.uint32(count)] = stamp + slot, row
    return slot, count + is_new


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

    Scores under 1/16 of the best keep their order.
    """
    leaders, buckets, starts, order = work.leaders, work.buckets, work.bucket_starts, work.order
    top = np.float32(largest(scores)).view(np.int32)
    count = 0
    for passed in range(len(scores)):
        at = np.uint32(len(scores) - 1 - passed)
        depth = (top - np.float32(scores[at]).view(np.int32)) >> BUCKET_SHIFT
        leaders[np.uint32(count)], buckets[np.uint32(count)] = at, depth
        order[np.uint32(at + count)] = at
        count += (depth < BUCKET_COUNT) & (scores[at] > 0)
    for bucket in range(BUCKET_COUNT):
        starts[bucket] = 0
    for leader in range(count):
        starts[buckets[leader]] += 1
    for bucket in range(1, BUCKET_COUNT):
        starts[bucket] += starts[bucket - 1]
    for leader in range(count):
        starts[buckets[leader]] -= 1
        order[starts[buckets[leader]]] = leaders[leader]
