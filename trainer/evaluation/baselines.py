"""Lists that are the same for everyone, but for what each has met: counts of likes that fade.

They share no code with the ranker's own trends, so a fault there cannot lower the bar too.
"""

import numpy as np

from app.arrays import Doubles, Ints, Longs
from app.data.dataset import Actions, are_among, pair_keys
from app.data.likes import LIKE
from trainer.evaluation.replay import ListSplit

NO_ITEM = -1
HALF_LIVES = (100, 400, 1600, 6400, 25_600, 102_400, np.inf)  # in likes; the last never fades
REMEMBERED = 20 * int(HALF_LIVES[-2])  # likes; older ones have faded to a millionth
LEADERS = 400  # kept at hand for each half-life, since counts only grow


def counted_lists(split: ListSplit, length: int) -> Ints:
    """[half-life, probe, rank] the unmet items with the most likes up to that moment.

    New likes weigh more, in place of old ones fading, so counts are kept as logarithms.
    """
    data, probes = split.train, split.probes
    past = data.actions.where(data.actions.values >= LIKE)
    later, rates = _first_likes(split, past), np.log(2) / np.array(HALF_LIVES)
    later_items, later_times = split.later.items[later], split.later.times[later]
    counts = _log_counts(past, rates, data.item_count)
    weights = np.outer(later_times.searchsorted(later_times, "right"), rates)
    lists = np.full((len(rates), len(probes.users), length), NO_ITEM, np.int32)
    leaders, counted = _leading(counts, np.flatnonzero(np.isfinite(counts[:, -1]))), 0
    for probe, due in enumerate(later.searchsorted(probes.played).tolist()):
        if due > counted:
            np.logaddexp.at(counts, later_items[counted:due], weights[counted:due])
            leaders, counted = np.union1d(leaders, later_items[counted:due]), due
        if len(leaders) > 2 * len(rates) * LEADERS:
            leaders = _leading(counts, leaders)
        unmet = leaders[~np.isin(leaders, split.met_before(probe), kind="table")]
        best = unmet[_best(counts[unmet].T, length)]
        lists[:, probe, : best.shape[1]] = best
    return lists


def _first_likes(split: ListSplit, past: Actions) -> Longs:
    """Positions among the later rows, so that each person counts once for an item."""
    liked = np.flatnonzero(split.later.values >= LIKE)
    firsts = liked[np.unique(pair_keys(*split.later.where(liked)[:2]), return_index=True)[1]]
    return np.sort(firsts[~are_among(*split.later.where(firsts)[:2], past)])


def _log_counts(past: Actions, rates: Doubles, item_count: int) -> Doubles:
    """[item, rate]. The likes of one moment are of one age, and no like fades to nothing."""
    lifetime = np.bincount(past.items, minlength=item_count)
    latest = past.where(slice(-REMEMBERED, None))
    ages = len(latest.times) - latest.times.searchsorted(latest.times, "right")
    faded = [
        np.bincount(latest.items, np.exp(-rate * ages), item_count) + 1e-200 * lifetime
        if rate
        else lifetime
        for rate in rates
    ]
    with np.errstate(divide="ignore"):
        return np.log(np.column_stack(faded))


def _leading(counts: Doubles, items: Longs) -> Longs:
    return np.unique(items[_best(counts[items].T, LEADERS)])


def _best(scores: Doubles, length: int) -> Longs:
    """The positions of each row's highest scores, in order."""
    if scores.shape[1] <= length:
        return np.argsort(-scores, kind="stable")
    best = np.sort(np.argpartition(-scores, length)[:, :length])
    order = np.argsort(-np.take_along_axis(scores, best, 1), kind="stable")
    return np.take_along_axis(best, order, 1)
