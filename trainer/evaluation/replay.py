"""Splits for judging and teaching lists, and playing them through a live graph.

A replay trains on the past and then feeds in what came later, in order of time. Before some moments
it asks for a list: at the start of a visit, against all that the user meets in it, and later
in one, against that very moment. Without times, held-out actions are asked for and never fed in.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.arrays import Flags, Ints, Longs
from app.data.dataset import Actions, Coo, Dataset, are_among, joined_actions, no_actions, pair_keys
from app.data.graph import ACTIONS, EVENTS, KIND_MASK, NEVER, RATED, RATING, Graph
from app.data.likes import LIKE, normalisation
from app.data.live_graph import LiveGraph
from app.data.patching import EDIT, SET, Edits
from app.data.rows import read_row
from app.recommend.config import CONFIG

PROBE_KINDS = ("visit", "next")
VISIT, NEXT = range(2)


class Probes(NamedTuple):
    """When to ask whom, in order. The last three are positions in `ListSplit.wanted`."""

    users: Ints
    kinds: Longs
    played: Longs  # how many of the later rows come before it
    starts: Longs
    stops: Longs  # the end of what the list should hold
    ends: Longs  # the end of all that the user still does


class ListSplit(NamedTuple):
    train: Dataset
    later: Actions  # ratings and events, in order of time
    wanted: Actions  # pairs that `train` does not hold, by user and then by time
    probes: Probes

    @property
    def is_replay(self) -> bool:
        return len(self.later.users) > 0

    def sampled(self, allowed: Flags, limit: int) -> ListSplit:
        """At most so many probes. The rarer kind is kept whole, up to half of them."""
        order = np.random.default_rng(0).permutation(np.flatnonzero(allowed))
        is_visit = self.probes.kinds[order] == VISIT
        turns = np.where(is_visit, np.cumsum(is_visit), np.cumsum(~is_visit))
        kept = np.sort(order[np.argsort(turns, kind="stable")[:limit]])
        return self._replace(probes=Probes._make(column[kept] for column in self.probes))

    def with_likes(self, limit: int) -> ListSplit:
        """A sample of the probes at which the user likes something."""
        likes_before = np.append(0, np.cumsum(self.wanted.values >= LIKE))
        probes = self.probes
        return self.sampled(likes_before[probes.stops] > likes_before[probes.starts], limit)

    def met_before(self, probe: int) -> Ints:
        """The items that the user has met by then."""
        user = self.probes.users[probe]
        since = self.wanted.items[self.wanted.users.searchsorted(user) : self.probes.starts[probe]]
        return np.append(read_row(self.train.graph, ACTIONS, user)[0], since)


def replay_split(data: Dataset, cut: int) -> ListSplit:
    """Trains on what happened up to this time."""
    is_past = data.rated.times <= cut
    events = data.events.where(data.events.times <= cut)
    train = replace(data.with_ratings(is_past), events=events)
    later = joined_actions(
        _as_trained(train, data.ratings.where(~is_past), data.rated.stamps[~is_past]),
        data.events.where(data.events.times > cut),
    )
    later = later.where(np.argsort(later.times, kind="stable"))
    rows = later.where(np.argsort(later.users, kind="stable"))
    times, last_seen = rows.times, np.full(data.user_count, NEVER)
    np.maximum.at(last_seen, train.actions.users, train.actions.times)
    is_first = np.diff(rows.users, prepend=-1) != 0
    pauses = times - np.where(is_first, last_seen[rows.users], np.roll(times, 1))
    is_moment, is_visit = is_first | (pauses > 0), pauses > CONFIG.visit_seconds * 10**6

    keys = pair_keys(rows.users, rows.items)
    is_new = np.zeros(len(keys), np.bool_)
    is_new[np.unique(keys, return_index=True)[1]] = True
    is_new &= ~are_among(rows.users, rows.items, train.actions)
    new_before = np.concatenate([[0], np.cumsum(is_new)])
    moments = np.flatnonzero(is_moment)

    def next_of(marks: Flags) -> Longs:
        places = np.append(np.flatnonzero(marks), len(marks))
        return np.asarray(new_before[places[places.searchsorted(moments, "right")]])

    probes = Probes(
        rows.users[moments],
        np.where(is_visit[moments], VISIT, NEXT),
        later.times.searchsorted(times[moments]),
        new_before[moments],
        np.where(is_visit[moments], next_of(is_visit | is_first), next_of(is_moment)),
        next_of(is_first),
    )
    order = np.argsort(probes.played, kind="stable")
    order = order[(probes.stops > probes.starts)[order]]
    wanted = _as_it_ends(rows.where(is_new), rows)
    return ListSplit(train, later, wanted, Probes._make(column[order] for column in probes))


def held_out_split(train: Dataset, test: Coo, event_share: float, seed: int) -> ListSplit:
    """Holds out the test ratings' pairs, and a share of those that have only events."""
    wanted = _as_trained(train, test, np.zeros(len(test.values), np.int64))
    wanted = wanted.where((test.sources >= 0) & (test.targets >= 0))
    if len(train.events.users):
        unrated = train.actions.where(train.actions.stamps & KIND_MASK != RATING)
        tested = pair_keys(wanted.users, wanted.items)
        is_held = np.random.default_rng(seed).random(len(unrated.users)) < event_share
        is_held &= ~np.isin(pair_keys(unrated.users, unrated.items), tested)
        wanted, events = joined_actions(wanted, unrated.where(is_held)), train.events
        is_gone = np.isin(
            pair_keys(events.users, events.items), pair_keys(wanted.users, wanted.items)
        )
        train = replace(train, events=events.where(~is_gone))
    wanted = wanted.where(np.argsort(wanted.users, kind="stable"))
    users, starts, counts = np.unique(wanted.users, return_index=True, return_counts=True)
    zeros = np.zeros(len(users), np.int64)
    return ListSplit(
        train, no_actions(), wanted, Probes(users, zeros, zeros, starts, *[starts + counts] * 2)
    )


def play(split: ListSplit, probes: Longs) -> Iterator[tuple[int, LiveGraph]]:
    """Each of these probes, with the graph as it stood just before."""
    base, data = split.train.graph, split.train
    # What is withdrawn today still shows what people pick.
    met = np.bincount(data.actions.items, minlength=data.item_count) > 0
    live = LiveGraph(
        base._replace(listable=met),
        np.zeros_like(met),
        max(data.user_count, data.item_count, data.category_count),
    )
    edits, played = as_edits(split.later, base), 0
    for probe, due in zip(probes.tolist(), split.probes.played[probes].tolist(), strict=True):
        if due > played:
            live.edit(edits[played:due])
            played = due
        yield probe, live


def as_edits(actions: Actions, graph: Graph) -> Edits:
    edits, is_rating = np.zeros(len(actions.users), EDIT), actions.stamps & KIND_MASK == RATING
    edits["verb"], edits["relation"] = SET, np.where(is_rating, RATED, EVENTS)
    edits["row"], edits["column"], edits["stamp"] = actions.users, actions.items, actions.stamps
    edits["value"] = np.where(is_rating, graph.origin + actions.values / graph.slope, 1)
    return edits


def _as_trained(train: Dataset, ratings: Coo, stamps: Longs) -> Actions:
    origin, slope = normalisation(train.scale, train.ratings.values)
    return Actions(*ratings[:2], ((ratings.values - origin) * slope).astype(np.float32), stamps)


def _as_it_ends(firsts: Actions, rows: Actions) -> Actions:
    """A view that ends in a low rating was no like."""
    rated = rows.where(rows.stamps & KIND_MASK == RATING)
    keys = pair_keys(firsts.users, firsts.items), pair_keys(rated.users, rated.items)
    _, own, theirs = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    firsts.values[own] = rated.values[theirs]
    return firsts
