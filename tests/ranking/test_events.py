"""What events tell, and what they must not."""

import numpy as np
import pytest

from app.data.graph import DAY
from app.serving.engine import ListOptions
from app.synthetic import GROUP_COUNT
from tests.ranking.community import (
    ITEMS,
    MINUTE,
    NOW,
    fickle_site,
    film_site,
    group_of,
    listed,
    rated,
    train,
    viewed,
)


def for_visitor(engine, history):
    page = engine.recommend(None, ListOptions(), history)["items"]
    return [int(item["item_id"]) for item in page]


@pytest.mark.parametrize(
    ("telling", "idle", "telling_share"), [("buy", "view", 0.3), ("view", "buy", 0.7)]
)
def test_what_a_type_is_worth_is_learned_whatever_its_name_and_rarity(telling, idle, telling_share):
    """Events of one type keep to the user's group, and those of the other fall anywhere."""
    random = np.random.default_rng(0)
    users, items = random.integers(400, size=8000), random.integers(ITEMS, size=8000)
    tells = random.random(8000) < telling_share
    items = np.where(tells, items - group_of(items) + group_of(users), items)
    times = (NOW - random.integers(90 * DAY, size=8000)).tolist()
    kinds = np.where(tells, telling, idle).tolist()
    site = train(list(map(viewed, users, items, times, kinds, strict=True)))
    worth = dict(zip(site.snapshot.event_types, site.trained.ranker.site.worth[1:], strict=False))
    assert worth[telling] > 2 * worth[idle]
    engine, shares = site.engine(), []
    for group in range(GROUP_COUNT):
        other = (group + 5) % GROUP_COUNT
        history = [
            viewed("", own + GROUP_COUNT * step, NOW + step * MINUTE, kind)
            for step in range(3)
            for own, kind in ((group, telling), (other, idle))
        ]
        groups = group_of(for_visitor(engine, history))
        shares.append([np.mean(groups == group), np.mean(groups == other)])
    of_telling, of_idle = np.mean(shares, axis=0)
    assert of_telling > 3 * of_idle


def test_a_low_rating_outweighs_a_view_of_the_same_item():
    engine, shares = film_site().engine(), []
    for group in range(6):
        items = listed(engine, None, 3, categories=[str(group)])
        views = [viewed("", item, NOW + MINUTE) for item in items]
        ones = [rated("", item, 1, NOW) for item in items]
        lists = [for_visitor(engine, history) for history in (views, views + ones, ones + views)]
        assert lists[1] == lists[2]
        shares.append((group_of(lists[:2]) == group).mean(axis=1))
    only_viewed, disliked = np.mean(shares, axis=0)
    assert disliked < only_viewed - 0.25


def test_an_event_never_becomes_stars():
    pairs = ["3", "4", "stranger"], ["0", "1", "2"]
    views = [viewed(user, item, kind="purchase") for user in pairs[0] for item in range(50)]
    before, after = (film_site().engine(later).predict(*pairs) for later in ([], views))
    assert [one["predicted_rating"] for one in before] == [one["predicted_rating"] for one in after]


def test_a_flood_from_one_client_counts_as_one_view():
    site, last = fickle_site(), (NOW // DAY + 4) * DAY - 1
    item = listed(site.engine(), 3, 1000)[-1]
    once = site.engine([viewed(3, item, last)])
    flooded = site.engine(viewed(3, item, last - 800_000 * ago) for ago in range(100_000))
    for user in (None, "3", "4"):
        assert flooded.recommend(user, ListOptions()) == once.recommend(user, ListOptions())
    assert item not in listed(flooded, None)
    daily = site.engine(viewed(3, item, last - DAY * ago) for ago in range(3))
    assert listed(daily, None) == listed(once, None)


def test_a_flood_of_throwaway_accounts_sets_no_trend():
    site = film_site()
    item = listed(site.engine(), None, 1000)[-60]
    engine = site.engine(viewed(f"bot {number}", item, NOW + number) for number in range(3000))
    assert item not in listed(engine, None)
    assert np.mean([item in listed(engine, user) for user in range(50)]) < 0.15
