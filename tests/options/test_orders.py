import pytest

from app.data.changes import Kind
from app.serving.options import ListOptions
from tests.options.site import ago, described, engine_of, event, listed, rating, trust

ORDERS = ("best", "predicted_rating", "trending", "newest", "friends", "onboarding")


def crowd(item_id, size, days):
    """Each at a time of its own."""
    return [event(f"u{n}", item_id, days + n / 1000) for n in range(size)]


def test_trending_prefers_what_is_picked_now():
    past = [event(f"u{n}", f"old{old}", 100 - n - old / 20) for old in range(20) for n in range(40)]
    engine = engine_of([*past, *crowd("rising", 20, 1)])
    assert listed(engine, order="trending")[0] == "rising"
    assert listed(engine, "u30", order="trending") == ["rising"]
    assert listed(engine, "u3", order="trending") == []


def test_sitewide_orders_reach_past_the_items_at_hand():
    items = [described(f"i{n}", None, [f"c{n // 2500}"], created_at=ago(n)) for n in range(2510)]
    engine = engine_of([*items, *crowd("i2505", 3, 1)])
    assert listed(engine, order="newest", n=3) == ["i0", "i1", "i2"]
    assert listed(engine, order="newest", n=2, categories=["c1"]) == ["i2500", "i2501"]
    assert listed(engine, order="trending", n=2, categories=["c1"]) == ["i2505", "i2500"]
    engine.community.apply([described("today"), described("i0", created_at=ago(9))])
    assert listed(engine, order="newest", n=2) == ["today", "i1"]


def liked_by_friends():
    return [
        *(trust("me", friend) for friend in "abc"),
        *(rating(friend, "lately", 5, 1) for friend in "ab"),
        *(rating(friend, "long ago", 5, 300) for friend in "abc"),
        *(rating(friend, "middling", 3) for friend in "abc"),
        *(rating(stranger, "elsewhere", 5) for stranger in "xyz"),
        rating("a", "rated by one", 5, 5),
        event("a", "bought by one"),
    ]


def test_friends_lists_their_recent_likes_and_nothing_on_one_person_s_account():
    engine = engine_of(liked_by_friends())
    assert listed(engine, "me", order="friends") == ["lately", "long ago"]
    assert listed(engine, extra=[trust("", "a")], order="friends") == []
    assert listed(engine, "x", order="friends") == []
    engine.community.apply([(Kind.BLOCK, "b", "me", 1)])
    assert listed(engine, "me", order="friends") == ["long ago"]


def test_public_ratings_let_one_friend_s_rating_show_but_never_an_event():
    engine = engine_of(liked_by_friends(), public_ratings=True)
    assert listed(engine, "me", order="friends") == ["lately", "rated by one", "long ago"]


def test_onboarding_asks_about_known_items_that_differ_and_moves_on_from_answers():
    sizes = {"drama1": 30, "drama2": 29, "drama3": 28, "comedy": 27, "obscure": 1}
    engine = engine_of(
        [described(name, None, [name.strip("123")]) for name in sizes]
        + [change for name, size in sizes.items() for change in crowd(name, size, 1)]
    )
    assert listed(engine, order="onboarding", n=2) == ["drama1", "comedy"]
    assert listed(engine, extra=[rating("", "drama3", 1)], order="onboarding", n=1) == ["comedy"]


def test_a_site_without_ratings_answers_the_classic_order_with_the_best():
    engine = engine_of([*crowd("a", 5, 2), *crowd("b", 4, 1), *crowd("c", 1, 1)])
    answer = engine.recommend("u4", ListOptions(order="predicted_rating"))
    assert answer == engine.recommend("u4", ListOptions())
    assert [item["predicted_rating"] for item in answer["items"]] == [None, None]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("more", [{}, {"diversity": 1}, {"similar_to": "seed"}, {"novelty": 1}])
def test_every_order_passes_the_gate_and_pages_without_repeating(order, more):
    barred = ["rated", "bought", "dismissed", "excluded", "unavailable", "dear", "other"]
    fine = [f"fine{n}" for n in range(7)]
    engine = engine_of(
        [described(name, name, ["c"], attributes={"price": 1}) for name in [*barred, *fine]]
        + [rating(fan, name, 5) for fan in "ab" for name in ["seed", *barred, *fine]]
        + [trust("me", "a"), trust("me", "b"), rating("me", "rated", 5), event("me", "bought")]
        + [(Kind.DISMISSAL, "me", "dismissed", 1), described("other", attributes={"price": 1})]
        + [described("unavailable", None, ["c"], available=False, attributes={"price": 1})]
        + [described("dear", None, ["c"], attributes={"price": 9})]
    )
    options = {"categories": ["c"], "filter": '{"price": 1}', "exclude": ["excluded"], **more}
    shown, cursor = [], ""
    while cursor is not None:
        asked = ListOptions(n=3, order=order, cursor=cursor, explain=True, **options)
        page = engine.recommend("me", asked)
        shown += [item["item_id"] for item in page["items"]]
        cursor = page["next_cursor"]
    assert sorted(shown) == fine
    assert sorted(listed(engine, "me", order=order, repeats=True, **options)) == ["bought", *fine]
    candidates = ["fine1", "fine2", "fine2", "rated", "unknown"]
    assert sorted(listed(engine, "me", order=order, candidates=candidates, **options)) == fine[1:3]


def shopper(days_since):
    def habit(item_id, gap, last):
        return [event("me", item_id, days_since + last + gap * n) for n in range(84 // gap)]

    others = [change for n in range(20) for change in crowd(f"i{n}", 5, days_since)]
    weekly = [*habit("milk", 7, last=7), *habit("bread", 7, last=0.1)]
    return engine_of(
        [*others, *weekly, *habit("soap", 28, last=7), event("me", "pan", 70 + days_since)]
    )


@pytest.mark.parametrize("days_since", [0, 1000])
def test_a_weekly_purchase_comes_back_when_it_is_due(days_since):
    engine = shopper(days_since)
    assert not {"milk", "bread", "soap", "pan"} & {*listed(engine, "me", n=100)}
    first, *rest = listed(engine, "me", repeats=True, n=100)
    assert first == "milk"
    assert min(map(rest.index, ["bread", "pan"])) > 5
    engine.community.apply([event("me", "milk", days_since)])
    assert "milk" not in listed(engine, "me", repeats=True, n=5)


def test_on_a_live_site_purchases_fall_due_while_nothing_is_written():
    assert set(listed(shopper(7), "me", repeats=True, n=2)) == {"milk", "bread"}


@pytest.mark.parametrize("series", ["Harbour Lights: part {}", "三体{}：黑暗森林"])
def test_with_diversity_one_series_does_not_fill_the_row(series):
    words = ["Amber", "Bridge", "Compass", "Desert", "Engine", "Frost", "Garden", "Island"]
    titles = {f"part{n}": series.format(n) for n in range(12)} | {word: word for word in words}
    engine = engine_of(
        [described(item_id, title) for item_id, title in titles.items()]
        + [change for at, item_id in enumerate(titles) for change in crowd(item_id, 40 - at, 1)]
    )
    options = {"n": 6, "order": "onboarding"}
    rows = [listed(engine, diversity=diversity, **options) for diversity in (0, 0.2, 1)]
    plain, mild, full = (sum(item_id.startswith("part") for item_id in row) for row in rows)
    assert plain > mild > full == 1
    assert rows[0][0] == rows[2][0]
    assert listed(engine, diversity=1, n=3, order="onboarding") == rows[2][:3]
