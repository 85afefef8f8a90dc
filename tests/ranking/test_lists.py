"""What ratings, trust and training do to a list."""

import sys
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from numba import typeof

from app.arrays import Scale
from app.artifacts.format import Artifact, encode
from app.data.changes import Kind
from app.recommend import untrained_ranker, without_users
from app.serving.engine import ListOptions
from app.synthetic import generate
from tests.ranking.community import (
    ITEMS,
    NOW,
    changes_of,
    described,
    film_site,
    group_of,
    listed,
    rated,
    train,
    trusts,
    viewed,
)
from trainer.run import Run
from trainer.workers import Threads


def hits_of(engine, group, count):
    return listed(engine, None, count, categories=[str(group)])


def test_replayed_lists_beat_trending_and_most_liked():
    metrics = film_site().trained.report["metrics"]
    assert metrics["list_method"] == "replay"
    assert metrics["ndcg"] > metrics["trending_ndcg"] >= metrics["most_liked_ndcg"]


def test_five_stars_bring_more_of_the_same_and_one_star_does_not():
    engine, shares = film_site().engine(), []
    for group in range(6):
        items = hits_of(engine, group, 3)
        lists = [listed(engine, None, exclude=[*map(str, items)])]
        for stars in (5, 1):
            history = [rated("", item, stars) for item in items]
            page = engine.recommend(None, ListOptions(), history)["items"]
            lists.append([int(item["item_id"]) for item in page])
        shares.append((group_of(lists) == group).mean(axis=1))
    before, loved, hated = np.mean(shares, axis=0)
    assert loved >= before + 0.3
    assert hated <= before + 0.05


def test_a_follow_brings_what_trusted_people_liked(films):
    liked = listed(films.engine(), None, 60)[-3:]
    friends = ("friend", "other friend")
    engine = films.engine([rated(friend, item) for friend in friends for item in liked])
    before = listed(engine, "new", 100)
    engine.community.apply([trusts("new", friend) for friend in friends])
    after = listed(engine, "new", 100)
    assert all(after.index(item) < before.index(item) for item in liked)


def test_on_a_site_without_trust_or_times_a_flop_never_leads_and_a_follow_counts():
    flop = [rated(user, 200, 1 + user % 2, 0) for user in range(350)]
    engine = train(changes_of(generate(6000, 400, 200, 0)) + flop).engine(public_ratings=True)
    assert not any(200 in listed(engine, user) for user in (None, *range(350, 400)))
    liked = listed(engine, None, 20)[-1]
    engine.community.apply([rated("friend", liked), trusts("new", "friend")])
    assert liked in listed(engine, "new")


def test_one_five_star_vote_does_not_beat_hundreds_of_good_ones(films):
    many = [rated(user, ITEMS, 5 if user % 5 < 3 else 4) for user in range(300)]
    engine = films.engine([*many, rated(400, ITEMS + 1)])
    for user in (None, 500, 501):
        assert listed(engine, user, candidates=[str(ITEMS + 1), str(ITEMS)])[0] == ITEMS


def test_the_scale_does_not_matter():
    data = generate(1500, 100, 60, 200)
    stretched = replace(data, ratings=data.ratings._replace(values=5 * data.ratings.values - 15))
    first = train(changes_of(data)).engine()
    second = train(changes_of(stretched), scale=Scale(-10.0, 10.0)).engine()
    assert (
        np.mean([len({*listed(first, user)} & {*listed(second, user)}) for user in range(99)]) > 9
    )


@pytest.mark.parametrize("model", ["hybrid", "pmf", "global_mean"])
@pytest.mark.parametrize("stars", [1, 5])
def test_a_tiny_community_with_one_kind_of_rating_trains(model, stars):
    pairs = [(0, 0), (1, 0), (1, 1), (2, 2), (3, 2), (3, 3), (4, 3)]
    engine = train([rated(*pair, stars, NOW + at) for at, pair in enumerate(pairs)], model).engine()
    assert (sorted(listed(engine, 0)), sorted(listed(engine, 3))) == ([1, 2, 3], [0, 1])


@pytest.mark.parametrize("action", [rated(0, 1, 4), viewed(0, 1)])
def test_one_action_is_enough_to_train_on(action):
    engine = train([action, described(0)]).engine()
    assert listed(engine, 0) == [0]
    assert listed(engine, 1) == [1, 0]


@pytest.mark.parametrize("seed", range(12))
def test_any_handful_of_actions_trains_and_serves(seed):
    random = np.random.default_rng(seed)
    rows = random.integers((7, 6, 5, 4), size=(random.integers(2, 60), 4)).tolist()
    made = (
        rated(user, item, 1 + stars, time * 10**10)
        if (user + item) % 3 < seed % 4
        else viewed(user, item, time * 10**10, f"type {stars}")
        for user, item, stars, time in rows
    )
    site = train(list({change[:3]: change for change in made}.values()))
    engine, items = site.engine(), {row[1] for row in rows}
    for user in range(8):
        assert set(listed(engine, user, explain=True)) == items - site.met_by(user)


def test_training_gives_the_same_bits_on_any_number_of_threads():
    changes = changes_of(generate(3000, 200, 120, 600, until=NOW, event_count=1500))
    one, three = (train(changes, run=Run(Threads(count))) for count in (1, 3))
    assert len(one.trained.ranker.network.outputs)
    first, second = BytesIO(), BytesIO()
    for site, file in ((one, first), (three, second)):
        encode(Artifact(site.community, *site.learned[1:3]), file)
    assert first.getvalue() == second.getvalue()


def test_erasure_leaves_nothing_of_a_user():
    ranker = film_site().trained.ranker
    user = ranker.notable_users[0]
    place = ranker.factors.person_places[user]
    erased = without_users(ranker, np.array([user, 10**6], np.int32))
    assert ranker.factors.vectors[place].any()
    assert not erased.factors.vectors[place].any()
    assert erased.factors.person_places[user] == -1
    assert user not in erased.notable_users


def test_every_ranker_is_served_by_the_same_compiled_code():
    """Pinned kernels would misread an array of another type or layout."""
    trained, tiny = film_site().trained.ranker, train([viewed(0, 1)]).trained.ranker
    erased = without_users(trained, np.array([1], np.int32))
    assert typeof(trained) == typeof(erased) == typeof(tiny) == typeof(untrained_ranker())


def test_serving_neither_keeps_nor_drops_references_to_a_graph():
    engine = film_site().engine([(Kind.DISMISSAL, "1", "1", 1)])
    arrays = [part for part in engine.community.graph if isinstance(part, np.ndarray)]

    def references_after_serving():
        for user in range(30):
            listed(engine, user, categories=["0"] * (user % 2))
        return [sys.getrefcount(array) for array in arrays]

    assert references_after_serving() == references_after_serving()
