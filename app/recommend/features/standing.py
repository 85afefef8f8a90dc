"""Features of the user, of the item's standing and trend, and of their categories."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Ints
from app.data.graph import (
    ACTION_COUNT,
    ACTORS,
    CATEGORIES,
    MEMBERS,
    Graph,
    degree,
    entries,
    fetch_extent,
)
from app.data.trends import ALL_TIME, WINDOWS, dated_windows, ignored_likes, likes_in
from app.jit.borrowing import small_step, step, whole
from app.jit.lanes import prefetch
from app.jit.pinning import pinned
from app.recommend.context import MEDIUM, Context
from app.recommend.features.declared import Features
from app.recommend.tally import Tally, enter, reset

CATEGORY_ACTIONS = 200  # the newest, which make the category profile
CATEGORY_CAPACITY = 1024
FRESH_WINDOW = WINDOWS.index(8192)
SURGE_WINDOWS = tuple(map(WINDOWS.index, (128, 512, 2048)))
_LOGS = np.log1p(np.arange(4096) / 2).astype(np.float32)


@pinned
def describe_standing(
    graph: Graph,
    undated_until: int,
    contexts: Sequence[Context],
    profile: Tally,
    items: Ints,
    rows: Sequence[Features],
) -> None:
    for item in items:
        prefetch(graph.trend_counts, item * graph.trend_counts.shape[1])
        prefetch(graph.trend_counts, (item + 1) * graph.trend_counts.shape[1] - 1)
        fetch_extent(graph, ACTORS, item)
    windows = dated_windows(graph, undated_until)
    if len(items):
        _describe_user(graph, windows, contexts[0], rows[0])
    for at in range(len(items)):
        rows[at] = rows[0]  # type: ignore[index]
        _describe_item(graph, windows, whole(items[at]), rows[at])
    if len(graph.patch_columns) or graph.first_rows[MEMBERS + 1] > graph.first_rows[MEMBERS]:
        _describe_categories(graph, contexts[0], profile, items, rows)


@small_step
def log_count(count: np.float32) -> np.float32:
    """log(1 + count) for a whole number of halves."""
    halves = np.uint32(count + count)
    return np.float32(_LOGS[halves] if halves < len(_LOGS) else np.log(count + np.float32(1)))


@step
def _describe_user(graph: Graph, windows: int, context: Context, row: Features) -> None:
    length = popularity = recent = recent_popularity = freshness = np.float32(0)
    for at in range(context.length):
        length += context.interests[at]
        popularity += context.interests[at] * log_count(context.actor_counts[at])
    for at in range(context.recent_length):
        weight = context.recency[MEDIUM, at]
        recent += weight
        recent_popularity += weight * log_count(context.actor_counts[at])
        freshness += weight * _freshness(graph, windows, whole(context.items[at]))
    row.history_length = np.log(length + 1)
    row.usual_rating, row.rating_spread = context.usual_rating, context.rating_spread
    row.rated_share = context.rated_share
    row.usual_popularity = (popularity + 3) / (length + 1)
    row.recent_popularity = recent_popularity / max(recent, np.float32(1e-6))
    row.recent_freshness = freshness / (recent + 1)
    row.trustee_count = np.log(1.0 + context.trustee_count)
    row.follower_count = np.log(1.0 + context.friend_count - context.trustee_count)
    row.is_dated = np.float32(context.recent_length > 0)
    row.idle_actions = np.log(1.0 + context.idle_actions)
    row.idle_time = np.log(1.0 + context.idle_seconds / 60)
    row.visit_length = np.log(1.0 + context.visit_length)
    row.last_rating = np.float32(context.leans[0] if context.recent_length else 0)


@small_step
def _likes(graph: Graph, windows: int, item: int, window: int) -> np.float32:
    """A window that reaches back into undated actions gives way to the longest that does not."""
    return likes_in(graph, item, min(window, windows - 1))


@small_step
def _expected(graph: Graph, item: int, window: int) -> np.float32:
    share = min(WINDOWS[window] / max(graph.ledger[ACTION_COUNT], 1), 1.0)
    return likes_in(graph, item, ALL_TIME) * np.float32(share)


@small_step
def _freshness(graph: Graph, windows: int, item: int) -> np.float32:
    if windows <= FRESH_WINDOW:
        return np.float32(0)
    half = np.float32(0.5)
    likes, expected = likes_in(graph, item, FRESH_WINDOW), _expected(graph, item, FRESH_WINDOW)
    return np.float32(np.log((likes + half) / (expected + half)))


@small_step
def _describe_item(graph: Graph, windows: int, item: int, row: Features) -> None:
    likes, actors = likes_in(graph, item, ALL_TIME), np.float32(degree(graph, ACTORS, item))
    row.popularity = log_count(likes)
    row.liked_share = (likes + 2) / (actors - ignored_likes(graph, item) + 4)
    row.popularity_gap = abs(log_count(actors) - row.usual_popularity)
    row.recent_popularity_gap = abs(log_count(actors) - row.recent_popularity) * row.is_dated
    if not windows:
        return
    row.likes_in_32 = log_count(_likes(graph, windows, item, 0))
    row.likes_in_128 = log_count(_likes(graph, windows, item, 1))
    row.likes_in_512 = log_count(_likes(graph, windows, item, 2))
    row.likes_in_2048 = log_count(_likes(graph, windows, item, 3))
    row.likes_in_8192 = log_count(_likes(graph, windows, item, 4))
    row.likes_in_32768 = log_count(_likes(graph, windows, item, 5))
    row.likes_in_131072 = log_count(_likes(graph, windows, item, 6))
    row.freshness = _freshness(graph, windows, item)
    ratio = np.float32(0)
    for window in SURGE_WINDOWS:
        ratio = max(
            ratio, _likes(graph, windows, item, window) / (_expected(graph, item, window) + 1)
        )
    row.surge = np.log(ratio / 4) if ratio > 4 else np.float32(0)


@step
def _describe_categories(
    graph: Graph, context: Context, profile: Tally, items: Ints, rows: Sequence[Features]
) -> None:
    """The cosines of the item's categories with the user's, lasting and recent."""
    reset(profile)
    used, sums = whole(0), profile.sums
    for at in range(min(context.length, CATEGORY_ACTIONS)):
        weight = context.interests[at] * context.ratings[at]
        for category in entries(graph, CATEGORIES, whole(context.items[at]))[0]:
            if used < CATEGORY_CAPACITY:
                slot, used = enter(profile, used, category)
                sums[slot, 0] += weight
                sums[slot, 1] += weight * context.recency[MEDIUM, at]
    profile.rows[0] = used
    for lane in range(2):
        squares = 0.25  # so that one lukewarm rating is not a full leaning
        for slot in range(used + 1):
            squares += sums[slot, lane] ** 2
        for slot in range(used + 1):
            sums[slot, lane] /= np.sqrt(squares)
    for at in range(len(items) if used else 0):
        own = entries(graph, CATEGORIES, whole(items[at]))[0]
        for category in own:
            share = np.float32(1) / np.sqrt(np.float32(len(own)))
            rows[at].category_match += share * sums[profile.slots[category], 0]
            rows[at].recent_category_match += share * sums[profile.slots[category], 1]
