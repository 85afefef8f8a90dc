"""Counts and histograms of a live community, with no loop over its rows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from app.arrays import Flags, Floats, Longs, Scale
from app.data.graph import DISMISSED, RATED, RATERS, TRUSTED_BY, TRUSTS
from app.data.live import LiveCommunity
from app.data.rows import row_lengths, snapshot_starts

MOST_BARS = 21
COUNT_STARTS = (0, 1, 5, 20, 50, 200)


class Bar(TypedDict):
    """How many lie from `low` to `high`. A null `high` has no end."""

    low: float
    high: float | None
    count: int


class Population(NamedTuple):
    """Per row. A row whose user or item was deleted stays, but no longer exists."""

    ratings: Longs
    exists: Flags


class RatingValues(NamedTuple):
    """Every rating, in a form that later writes leave alone, so that a thread may read it."""

    snapshot: Floats
    snapshot_lengths: Longs
    rewritten: Flags  # per user of the snapshot
    patched: Floats

    def gather(self) -> Floats:
        kept = np.repeat(~self.rewritten, self.snapshot_lengths)
        return np.concatenate([self.snapshot[kept], self.patched])


def users_of(live: LiveCommunity) -> Population:
    ratings, *others = (
        row_lengths(live.graph, relation, len(live.users))
        for relation in (RATED, TRUSTS, TRUSTED_BY, DISMISSED)
    )
    return Population(ratings, sum(others, ratings) > 0)


def items_of(live: LiveCommunity) -> Population:
    ratings = row_lengths(live.graph, RATERS, len(live.items))
    return Population(ratings, (ratings > 0) | live.graph.listable[: len(ratings)])


def rating_values(live: LiveCommunity) -> RatingValues:
    graph = live.graph
    starts = snapshot_starts(graph, RATED)
    spans = graph.patches[: len(live.users), RATED]
    rewritten = spans[:, 2] > 0
    firsts, lengths, _ = spans[rewritten].T
    entries = np.repeat(firsts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    return RatingValues(
        graph.values[starts[0] : starts[-1]],
        np.diff(starts),
        rewritten[: len(starts) - 1],
        graph.patch_values[entries],
    )


def rating_histogram(ratings: Floats, scale: Scale) -> list[Bar]:
    """A bar for each whole or half star if scale and ratings keep to those, else ten ranges."""
    values, counts = np.unique(ratings, return_counts=True)
    for step in (1, 0.5):
        first, last = scale.low / step, scale.high / step
        if last - first < MOST_BARS and not (np.append(values, scale) % step).any():
            found = dict(zip(values.tolist(), counts.tolist(), strict=True))
            marks = (np.arange(first, last + 1) * step).tolist()
            return [{"low": mark, "high": mark, "count": found.get(mark, 0)} for mark in marks]
    edges = np.linspace(*scale, 11)
    # Ratings are float32, so the edges are compared at that precision.
    totals = np.bincount(np.digitize(values, edges[1:-1].astype(np.float32)), counts, 10)
    return [
        {"low": low, "high": high, "count": int(total)}
        for (low, high), total in zip(pairwise(edges.round(6).tolist()), totals, strict=True)
    ]


def count_histogram(population: Population) -> list[Bar]:
    groups = np.digitize(population.ratings[population.exists], COUNT_STARTS) - 1
    totals = np.bincount(groups, minlength=len(COUNT_STARTS)).tolist()
    ends = [*(start - 1 for start in COUNT_STARTS[1:]), None]
    return [
        {"low": low, "high": high, "count": total}
        for low, high, total in zip(COUNT_STARTS, ends, totals, strict=True)
    ]
