"""What any list promises, at the edges of what a request and a community can be."""

import numpy as np
import pytest

from app.data.changes import Kind
from app.serving.engine import ListOptions
from app.synthetic import GROUP_COUNT, generate
from tests.ranking.community import (
    ITEMS,
    NOW,
    USERS,
    changes_of,
    described,
    film_site,
    listed,
    rated,
    train,
    trusts,
    untrained,
    viewed,
)


def ids(numbers):
    return [str(number) for number in numbers]


def test_pages_hold_only_eligible_items_and_are_full_while_any_remain(films):
    random = np.random.default_rng(0)
    groups = {item: item % (GROUP_COUNT + (item >= ITEMS)) for item in range(ITEMS + 300)}
    withdrawn = set(random.choice(len(groups), 100).tolist())
    engine = films.engine(
        [described(item, group, available=item not in withdrawn) for item, group in groups.items()]
        + [(Kind.DISMISSAL, "1", str(item), 1) for item in range(0, ITEMS, 11)]
    )
    barred = {user: films.met_by(user) for user in (None, "stranger", 0, 1, 2)}
    barred[1] |= set(range(0, ITEMS, 11))
    for _ in range(200):
        user, count = random.choice([*barred]), int(random.choice([1, 10, 100, 1000]))
        category = random.choice([None, None, 0, GROUP_COUNT, GROUP_COUNT + 9])
        excluded = random.integers(800, size=random.choice([0, 50, 3000])).tolist()
        offered = random.integers(800, size=random.choice([0, 400])).tolist()
        is_offered = random.random() < 0.3
        options = ListOptions(
            count,
            categories=[] if category is None else [str(category)],
            exclude=ids(excluded),
            candidates=ids(offered) if is_offered else None,
            order="predicted_rating" if random.random() < 0.2 else "best",
            novelty=float(random.choice([0, 0.5, 1])),
        )
        page = engine.recommend(None if user is None else str(user), options)["items"]
        eligible = {item for item, group in groups.items() if category in (None, group)}
        eligible -= {*withdrawn, *barred[user], *excluded}
        eligible &= set(offered if is_offered else groups)
        items, scores = [int(one["item_id"]) for one in page], [one["score"] for one in page]
        assert set(items) <= eligible
        assert len(set(items)) == len(items) == min(count, len(eligible))
        assert scores == sorted(scores, reverse=True)


def test_a_user_who_has_met_nearly_everything_gets_the_rest_with_sane_scores(films):
    usual = max(
        abs(one["score"]) for one in films.engine().recommend("3", ListOptions(1000))["items"]
    )
    for left in range(0, 60, 4):
        engine = films.engine([rated("avid", item) for item in range(ITEMS) if item != left])
        (item,) = engine.recommend("avid", ListOptions())["items"]
        assert item["item_id"] == str(left)
        assert abs(item["score"]) < 10 * usual
    engine.community.apply([viewed("avid", left)])
    assert listed(engine, "avid") == []


def test_a_score_does_not_depend_on_the_filters(films):
    engine = films.engine()
    page = engine.recommend("3", ListOptions(20))["items"]
    items = [item["item_id"] for item in page]
    narrowed = engine.recommend("3", ListOptions(20, candidates=items[5:], exclude=items[:10]))
    assert [item["item_id"] for item in narrowed["items"]] == items[10:]
    for found, before in zip(narrowed["items"], page[10:], strict=True):
        assert found["score"] == pytest.approx(before["score"], abs=1e-3)


@pytest.mark.parametrize("user", [3, "stranger"])
def test_the_classic_order_is_that_of_the_predicted_ratings(films, user):
    engine = films.engine([rated(fan, ITEMS) for fan in range(10, 50)])
    unmet = ids(set(range(ITEMS + 1)) - films.met_by(user))
    expected = [one["predicted_rating"] for one in engine.predict([str(user)] * len(unmet), unmet)]
    page = engine.recommend(str(user), ListOptions(50, order="predicted_rating"))["items"]
    found = [item["predicted_rating"] for item in page]
    assert found == pytest.approx(sorted(expected, reverse=True)[:50], abs=1e-3)


def test_the_classic_order_skips_only_items_that_cannot_lead():
    engine = train(changes_of(generate(2500, 150, 120, 0)), "hybrid").engine()
    for user in range(0, 160, 7):
        scanned, whole = (listed(engine, user, n, order="predicted_rating") for n in (5, 1000))
        assert scanned == whole[:5]


def test_novelty_moves_a_list_to_less_popular_items(films):
    engine = films.engine()
    items = [int(one[2]) for one in films.changes if one[0] == Kind.RATING]
    counts = np.bincount(items, minlength=len(films.snapshot.item_ids))
    popularity = [
        np.mean([counts[listed(engine, user, novelty=novelty)] for user in range(30)])
        for novelty in (0.0, 0.4, 1.0)
    ]
    assert popularity[0] > popularity[1] > popularity[2]
    assert popularity[2] < popularity[0] / 2


def test_rows_far_past_every_budget_are_served(films):
    """Each walk meets other people and items, so that every tally fills as far as it can."""
    crowd, catalogue = range(USERS, USERS + 6000), range(ITEMS, 20_000)
    random = np.random.default_rng(0)
    picks = iter(random.choice(catalogue, 100_000).tolist())
    engine = films.engine(
        [rated("hub", item, 5, NOW + item) for item in range(50, 12_000)]
        + [viewed(user, 11_999 - user % 50, NOW + user) for user in crowd]
        + [viewed(user, next(picks), NOW + step) for user in crowd for step in range(3)]
        + [viewed(user, next(picks), NOW - step) for user in crowd[::80] for step in range(400)]
        + [edge for user in crowd[::10] for edge in (trusts("hub", user), trusts(user, "hub"))]
        + [trusts(user, other) for user in crowd[::10] for other in random.choice(crowd, 30)]
        + [trusts("fan", "hub")]
        + [described(item, *range(9 * item, 9 * item + 9)) for item in range(11_700, 12_000)],
        public_ratings=True,
    )
    for user in ("hub", "fan", USERS, None):
        assert len(set(listed(engine, user, 1000, explain=True))) == 1000
    assert set(listed(engine, "hub", 1000, candidates=ids(range(10_000)))) == set(range(50))
    assert len(listed(engine, "fan", 1000, candidates=ids(range(10_000)))) == 1000
    assert len(engine.similar_users("hub", 1000)) == 1000


def test_with_no_training_the_best_of_a_large_catalogue_is_found():
    best = [7, 5000, 9999]
    changes = [rated(0, item, 4) for item in range(10_000)]
    engine = untrained(
        changes + [rated(fan, item) for fan in range(1, 40) for item in best]
    ).engine()
    assert set(listed(engine, None, 3)) == set(best)
    assert set(listed(engine, None, 2, exclude=["7"])) == set(best[1:])


@pytest.mark.parametrize("order", ["best", "predicted_rating"])
def test_an_empty_site_answers_and_lists_its_first_item(order):
    engine = untrained([]).engine()
    assert listed(engine, "anyone", order=order, explain=True) == []
    engine.community.apply([viewed("first", 0)])
    assert listed(engine, "anyone", 1000, order=order, explain=True) == [0]
    assert listed(engine, "first", order=order) == []


def test_a_list_does_not_depend_on_earlier_requests():
    def answers(users):
        engine = film_site().engine()
        return {user: engine.recommend(str(user), ListOptions()) for user in users}

    forwards, backwards = answers(range(200)), answers(range(199, -1, -1))
    assert forwards == backwards
