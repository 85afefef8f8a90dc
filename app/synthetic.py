"""A made-up community: long tails, shared tastes, like-minded friends, fashions and sequels.

Row r belongs to group r % GROUP_COUNT, which is also an item's category. An item's sequel is the
next of its group.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Ints, Longs, Scale
from app.data.dataset import Coo, Dataset, daily_events
from app.data.graph import DAY

GROUP_COUNT = 12
TASTE_RANK = 6
SHARE_WITHIN_GROUP = 0.65

DAYS = 90
FASHION_DAYS = 6  # how long an item's fashion takes to fade
FASHION_PEAK = 15  # its first day's appeal, over the usual
EVENT_TYPES = ("view", "cart", "purchase")
# Of being put in a cart at least, and of being bought: outside the user's group, and within it
TYPE_CHANCES = np.array([[0.04, 0.01], [0.25, 0.1]])
VISIT_LENGTH = 4
PAUSE = 40_000_000  # microseconds between two events of a visit
SEQUEL_SHARE = 0.3


class Events(NamedTuple):
    users: Ints
    items: Ints
    types: Ints  # rows of EVENT_TYPES
    times: Longs


def generate(
    rating_count: int,
    user_count: int,
    item_count: int,
    edge_count: int,
    seed: int = 0,
    *,
    until: int | None = None,
    event_count: int = 0,
) -> Dataset:
    """With `until`, in microseconds, all happens in the days before it. Events need it."""
    random = np.random.default_rng(seed)
    activity, popularity = _draw_skews(random, user_count, item_count)
    users, items = _draw_pairs(random, activity, popularity, rating_count)
    trusters, trustees = _draw_pairs(random, activity, activity, edge_count)

    centres = random.normal(0, 0.3, (GROUP_COUNT, TASTE_RANK))
    tastes = random.normal(centres[np.arange(user_count) % GROUP_COUNT], 0.35)
    traits = random.normal(centres[np.arange(item_count) % GROUP_COUNT], 0.35)
    quality = random.normal(0.1 * np.log(popularity), 0.4)
    stars = random.normal(3.0, 0.35, user_count)[users] + random.normal(quality[items], 0.6)
    for dimension in range(TASTE_RANK):
        stars += tastes[users, dimension] * traits[items, dimension]

    every_item = np.arange(item_count, dtype=np.int32)
    data = Dataset(
        Scale(1.0, 5.0),
        user_count,
        item_count,
        Coo(users, items, stars.round().clip(1, 5).astype(np.float32)),
        trust=Coo(trusters, trustees, np.ones(len(trusters), np.float32)),
        categories=Coo(every_item, every_item % GROUP_COUNT, np.ones(item_count, np.float32)),
        category_count=GROUP_COUNT,
    )
    if until is None:
        assert not event_count, "events need a time to end at"
        return data
    fashions = _fashion_days(item_count, seed)[items] + random.exponential(FASHION_DAYS, len(items))
    is_fashion = (random.random(len(items)) < 0.5) & (fashions < DAYS)
    days = np.where(is_fashion, fashions, random.uniform(0, DAYS, len(items)))
    data = replace(data, times=until - ((DAYS - days) * DAY).astype(np.int64))
    if not event_count:
        return data
    by_day = generate_events(event_count, user_count, item_count, until, seed)
    return replace(data, events=daily_events(*map(np.concatenate, zip(*by_day, strict=True))))


def generate_events(
    event_count: int, user_count: int, item_count: int, until: int, seed: int = 0
) -> Iterator[Events]:
    """The same community's visits, a day at a time, so that any number fits in memory."""
    random = np.random.default_rng(seed)
    activity, popularity = _draw_skews(random, user_count, item_count)
    fashions = _fashion_days(item_count, seed)
    for day, count in enumerate(np.diff(np.arange(DAYS + 1) * event_count // DAYS).tolist()):
        fashion = (day >= fashions) * np.exp(-np.abs(day - fashions) / FASHION_DAYS)
        events = _draw_visits(random, activity, popularity * (1 + FASHION_PEAK * fashion), count)
        yield events._replace(times=events.times + until - (DAYS - day) * DAY)


def _draw_skews(random: np.random.Generator, users: int, items: int) -> tuple[Doubles, Doubles]:
    return random.lognormal(0, 1.0, users), random.lognormal(0, 1.5, items)


def _fashion_days(item_count: int, seed: int) -> Longs:
    return np.random.default_rng([seed, 1]).integers(DAYS, size=item_count)


def _draw_visits(
    random: np.random.Generator, activity: Doubles, appeal: Doubles, count: int
) -> Events:
    """One day's events, in order of time since its start."""
    places = np.arange(count)
    opens = random.random(count) < 1 / VISIT_LENGTH
    openers = np.maximum.accumulate(places * opens)
    users = random.choice(len(activity), count, p=activity / activity.sum())[openers]
    picked = np.maximum.accumulate(places * (opens | (random.random(count) > SEQUEL_SHARE)))
    items = _draw_targets(random, users, appeal)[picked] + GROUP_COUNT * (places - picked)
    items %= len(appeal)
    chances = TYPE_CHANCES[((items - users) % GROUP_COUNT == 0).astype(np.intp)]
    types = (random.random((count, 1)) < chances).sum(axis=1)
    elapsed = np.cumsum(random.integers(PAUSE // 4, 2 * PAUSE, count))
    times = (random.integers(DAY, size=count)[openers] + elapsed - elapsed[openers]) % DAY
    order = np.argsort(times)
    users, items, types = (column[order].astype(np.int32) for column in (users, items, types))
    return Events(users, items, types, times[order])


def _draw_pairs(
    random: np.random.Generator, activity: Doubles, appeal: Doubles, count: int
) -> tuple[Ints, Ints]:
    """Distinct pairs in random order. Equal rows are never paired, so no one trusts themselves."""
    pairs = np.empty(0, np.int64)
    while len(pairs) < count:
        sources = random.choice(len(activity), count // 2 + 1, p=activity / activity.sum())
        targets = _draw_targets(random, sources, appeal)
        pairs = np.sort(np.append(pairs, (sources << 32 | targets)[sources != targets]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    pairs = random.permutation(pairs)[:count]
    return (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32)


def _draw_targets(random: np.random.Generator, sources: Longs, appeal: Doubles) -> Longs:
    """By appeal, and mostly from the source's own group."""
    by_group = np.argsort(np.arange(len(appeal)) % GROUP_COUNT, kind="stable")
    reach = np.cumsum(appeal[by_group])
    group_ends = np.cumsum([0, *np.bincount(by_group % GROUP_COUNT, appeal[by_group], GROUP_COUNT)])
    within = random.random(len(sources)) < SHARE_WITHIN_GROUP
    low = np.where(within, group_ends[sources % GROUP_COUNT], 0)
    high = np.where(within, group_ends[sources % GROUP_COUNT + 1], reach[-1])
    return by_group[np.searchsorted(reach[:-1], random.uniform(low, high))]
