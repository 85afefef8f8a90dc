"""Items that a user comes back to, such as groceries, and when each is due."""

import numpy as np

from app.arrays import Doubles, Floats, Ints, Longs
from app.data.graph import DAY, EVENTS, KIND_BITS, KIND_MASK
from app.data.rows import read_entries
from app.recommend.orders.audience import Audience
from app.recommend.pipeline import Query, Ranked
from app.recommend.sorting import best_places

EVENT_LIMIT = 5000  # the newest
VISIT_FADE = 0.96  # what is left of a purchase's weight after each later visit
UNPROVEN = 0.8  # of an item's first purchase, which shows no habit yet
DUE_BOOST = 2.0  # over its share of visits, for a regular item at its usual gap
UNSCHEDULED = 0.5  # a variance of gaps, over their squared mean, that shows no schedule
CHANCE_GAPS = 0.5  # so many gaps are taken to be as irregular as chance
FIRST_CHANCE = 0.05  # that the best new item is taken; it falls with the rank


def with_repeats(audience: Audience, query: Query, ranked: Ranked) -> Ranked:
    """Merges a list with the user's habits. A score is the log chance of a visit having it."""
    items, _, stamps = read_entries(audience.live.graph, EVENTS, audience.user)
    if not len(items):
        return ranked
    if len(items) > EVENT_LIMIT:
        kept = np.sort(best_places(stamps, EVENT_LIMIT))
        items, stamps = items[kept], stamps[kept]
    worth = audience.recommender.ranker.site.worth[stamps & KIND_MASK]
    met, habits, dueness = habits_of(items, stamps >> KIND_BITS, worth, audience.now())

    offered = np.union1d(audience.eligible(query, met), ranked.items)
    chances = np.zeros(len(offered))
    chances[offered.searchsorted(ranked.items)] = FIRST_CHANCE / np.sqrt(
        1 + np.arange(len(ranked.items))
    )
    _, here, there = np.intersect1d(offered, met, assume_unique=True, return_indices=True)
    chances[here] = np.maximum(chances[here], habits[there]) * dueness[there]
    best = best_places(chances, query.count)
    return audience.ranked(offered[best], np.log(chances[best] + 1e-9))


def habits_of(items: Ints, times: Longs, worth: Floats, now: int) -> tuple[Ints, Doubles, Doubles]:
    """From events in order of item and time: each item's share of visits, and how due it is.

    Dueness multiplies that share. It is 0 just after an item that comes like clockwork, peaks once
    its usual gap has passed, and is always 1 for an item that comes at random.
    """
    is_first = np.diff(items, prepend=-1) != 0
    places, firsts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
    days, visits = np.unique(times // DAY, return_inverse=True)
    fades = VISIT_FADE ** np.arange(len(days))[::-1]
    weights = fades[visits] * worth * (1 - UNPROVEN * is_first)
    habits = np.bincount(places, weights) / (fades.sum() + 1)

    gaps = np.diff(times, prepend=0) * ~is_first / DAY
    counts = np.bincount(places) - 1
    usual = np.bincount(places, gaps) / np.maximum(counts, 1) + 1e-9
    strays = np.bincount(places, ~is_first * (gaps / usual[places] - 1) ** 2)
    variation = (strays + CHANCE_GAPS) / (np.maximum(counts - 1, 0) + CHANCE_GAPS)
    irregularity = np.minimum(variation / UNSCHEDULED, 1) ** 2
    waited = np.maximum(now - times[firsts + counts], 0) / DAY / usual
    on_schedule = np.interp(waited, (0, 0.5, 1, 2, 4), (0, 0.3, DUE_BOOST, DUE_BOOST, 1))
    return items[firsts], habits, irregularity + (1 - irregularity) * on_schedule
