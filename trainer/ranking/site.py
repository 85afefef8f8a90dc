"""How to read a site's actions: what each kind is worth, and which times mean something."""

import numpy as np
from scipy import sparse

from app.arrays import Floats, Longs
from app.data.dataset import Actions, Dataset
from app.data.graph import KIND_MASK, NEVER, RATING
from app.recommend.config import CONFIG
from app.recommend.ranker import Site

# A load is this share of all actions within so many seconds, with each user's stamped alike.
LOAD_SHARE = 0.25
LOAD_SECONDS = 600
MOMENT_MICROSECONDS = 100  # events that come without times are stamped a microsecond apart
WORTH_ACTIONS = 300_000  # sampled, by whole users
WORTH_PAIRS = 3000  # for each kind
LEAST_WORTH = 0.1
FULL_WORTH_FROM = 0.6  # of the best kind's affinity
DENSE_ITEMS = 2048


def read_site(data: Dataset) -> Site:
    actions = data.actions
    counts = np.bincount(actions.stamps & KIND_MASK, minlength=KIND_MASK + 1)
    counts[RATING] = 0
    surprise = np.log((counts.sum() + 1) / (counts + 1))
    rarity = (
        (surprise - surprise @ counts / max(int(counts.sum()), 1)).clip(-1, 3) * (counts > 0) / 3
    )
    return Site(_worth(data), rarity.astype(np.float32), undated_until(actions), _walk_steps(data))


def undated_until(actions: Actions) -> int:
    """The end of the latest load of old data that came without its times, or NEVER."""
    times = actions.times
    span = int(LOAD_SHARE * len(times))
    ends = span + np.flatnonzero(times[span:] - times[: len(times) - span] <= LOAD_SECONDS * 10**6)
    if not len(ends):
        return NEVER
    load = actions.where(slice(ends[-1] - span, ends[-1] + 1))
    is_apart = np.diff(load.times, prepend=load.times[0]) > MOMENT_MICROSECONDS
    moments = np.cumsum(is_apart)
    if moments[-1] and len(np.unique(moments << 32 | load.users)) > len(moments) / 2:
        return NEVER  # a busy young site, whose users do act one after another
    # It ends with its last moment that holds several actions.
    shared = 1 + np.flatnonzero(~is_apart[1:])
    return int(load.times[shared[-1] if len(shared) else -1])


def _worth(data: Dataset) -> Floats:
    """An action tells of taste in so far as other people pair its item with the user's others."""
    worth = np.ones(KIND_MASK + 1, np.float32)
    random = np.random.default_rng(0)
    actions = data.actions
    if np.count_nonzero(np.bincount(actions.stamps & KIND_MASK)) < 2:
        return worth
    actions = actions.where(
        (random.random(data.user_count) * len(actions.users) < WORTH_ACTIONS)[actions.users]
    )
    actions = actions.where(np.argsort(actions.users, kind="stable"))
    kinds, lengths = actions.stamps & KIND_MASK, np.bincount(actions.users, None, data.user_count)
    firsts, sizes = np.cumsum(lengths) - lengths, np.bincount(actions.items, None, data.item_count)
    actors = sparse.csr_array((np.ones(len(kinds), np.float32), (actions.items, actions.users)))
    chance = np.square(lengths).sum() / len(kinds) ** 2
    affinities = {}
    for kind in np.unique(kinds).tolist():
        own: Longs = random.permutation(
            np.flatnonzero((kinds == kind) & (lengths[actions.users] > 1))
        )
        own = own[:WORTH_PAIRS]
        first, length = firsts[actions.users[own]], lengths[actions.users[own]]
        other = first + (own - first + random.integers(1, length)) % length
        one, another = actions.items[own], actions.items[other]
        shared: Floats = (actors[one] * actors[another]).sum(axis=1) - 1
        pairs = (sizes[one] - 1) * (sizes[another] - 1)
        excess = (shared - chance * pairs) / np.sqrt(pairs + 1)
        if len(own) >= 30:
            affinities[kind] = excess.mean(), excess.std() / np.sqrt(len(own))
    # Only what is clearly worse than the best is marked down.
    best = max((mean - error for mean, error in affinities.values()), default=0)
    for kind, (mean, error) in affinities.items():
        if best > 0 and kind != RATING:
            worth[kind] = np.clip((mean + error) / best / FULL_WORTH_FROM, LEAST_WORTH, 1)
    return worth


def _walk_steps(data: Dataset) -> int:
    """Save the walk where it would see a sliver of a user's co-actors, and links cover all."""
    counts = np.sort(np.bincount(data.actions.items))[::-1]
    whole_walk = np.square(counts).sum() / np.count_nonzero(np.bincount(data.actions.users))
    worth = max(6 * CONFIG.walk_steps / whole_walk, 2 * counts[DENSE_ITEMS:].sum() / counts.sum())
    return int(CONFIG.walk_steps * np.clip(1.2 * worth - 0.2, 0, 1))
