"""Histograms whose counts can be added and subtracted as the data changes."""

from itertools import pairwise
from typing import TypedDict

import numpy as np

from app.arrays import Floats, Ints, Longs, Scale

MOST_BARS = 21
RANGE_COUNT = 10
HALF_STAR_COUNT = 2 * MOST_BARS - 1
COUNT_STARTS = (0, 1, 5, 20, 50, 200)


class Bar(TypedDict):
    """How many lie from `low` to `high`. A null `high` has no end."""

    low: float
    high: float | None
    count: int


def bin_ratings(ratings: Floats, scale: Scale) -> Longs:
    """Counts in each of ten ranges, then on each half star from the lowest rating up."""
    # Ratings are float32, so the edges are compared at that precision.
    edges = np.linspace(*scale, RANGE_COUNT + 1)[1:-1].astype(np.float32)
    halves = 2 * (ratings - scale.low)
    halves = halves[(halves == np.rint(halves)) & (halves >= 0) & (halves < HALF_STAR_COUNT)]
    bins = np.concatenate([np.digitize(ratings, edges), RANGE_COUNT + halves.astype(np.int64)])
    return np.bincount(bins, minlength=RANGE_COUNT + HALF_STAR_COUNT)


def rating_bars(binned: Longs, scale: Scale) -> list[Bar]:
    """A bar for each whole or half star if scale and ratings keep to those, else ten ranges."""
    ranges, halves = binned[:RANGE_COUNT], binned[RANGE_COUNT:]
    for step in (1, 0.5):
        mark_count = int((scale.high - scale.low) / step) + 1
        counts = halves[:: int(2 * step)][:mark_count].tolist()
        suits_scale = mark_count <= MOST_BARS and not (scale.low % step or scale.high % step)
        if suits_scale and sum(counts) == ranges.sum():
            marks = ((scale.low + at * step, count) for at, count in enumerate(counts))
            return [{"low": mark, "high": mark, "count": count} for mark, count in marks]
    edges = np.linspace(*scale, RANGE_COUNT + 1).round(6).tolist()
    return [
        {"low": low, "high": high, "count": count}
        for (low, high), count in zip(pairwise(edges), ranges.tolist(), strict=True)
    ]


def rating_histogram(ratings: Floats, scale: Scale) -> list[Bar]:
    return rating_bars(bin_ratings(ratings, scale), scale)


def bin_counts(counts: Ints) -> Longs:
    return np.bincount(np.digitize(counts, COUNT_STARTS) - 1, minlength=len(COUNT_STARTS))


def count_bars(binned: Longs) -> list[Bar]:
    ends = [*(start - 1 for start in COUNT_STARTS[1:]), None]
    return [
        {"low": low, "high": high, "count": count}
        for low, high, count in zip(COUNT_STARTS, ends, binned.tolist(), strict=True)
    ]
