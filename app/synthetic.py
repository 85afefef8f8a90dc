"""A made-up community with long tails, shared tastes and friends who think alike."""

import numpy as np

from app.arrays import Doubles, Ints, Scale
from app.data.dataset import Coo, Dataset

GROUP_COUNT = 12
TASTE_RANK = 6
SHARE_WITHIN_GROUP = 0.65


def generate(
    rating_count: int, user_count: int, item_count: int, edge_count: int, seed: int = 0
) -> Dataset:
    """Row r belongs to group r % GROUP_COUNT, which is also an item's category."""
    random = np.random.default_rng(seed)
    activity = random.lognormal(0, 1.0, user_count)
    popularity = random.lognormal(0, 1.5, item_count)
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
    return Dataset(
        Scale(1.0, 5.0),
        user_count,
        item_count,
        Coo(users, items, stars.round().clip(1, 5).astype(np.float32)),
        trust=Coo(trusters, trustees, np.ones(len(trusters), np.float32)),
        categories=Coo(every_item, every_item % GROUP_COUNT, np.ones(item_count, np.float32)),
        category_count=GROUP_COUNT,
    )


def _draw_pairs(
    random: np.random.Generator, activity: Doubles, appeal: Doubles, count: int
) -> tuple[Ints, Ints]:
    """Distinct pairs in random order. Equal rows are never paired, so no one trusts themselves."""
    by_group = np.argsort(np.arange(len(appeal)) % GROUP_COUNT, kind="stable")
    reach = np.cumsum(appeal[by_group])
    group_ends = np.cumsum([0, *np.bincount(by_group % GROUP_COUNT, appeal[by_group], GROUP_COUNT)])
    pairs = np.empty(0, np.int64)
    while len(pairs) < count:
        sources = random.choice(len(activity), count // 2 + 1, p=activity / activity.sum())
        within = random.random(len(sources)) < SHARE_WITHIN_GROUP
        low = np.where(within, group_ends[sources % GROUP_COUNT], 0)
        high = np.where(within, group_ends[sources % GROUP_COUNT + 1], reach[-1])
        targets = by_group[np.searchsorted(reach[:-1], random.uniform(low, high))]
        pairs = np.sort(np.append(pairs, (sources << 32 | targets)[sources != targets]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    pairs = random.permutation(pairs)[:count]
    return (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32)
