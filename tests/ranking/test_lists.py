import sys

import numpy as np
import pytest
from numba import typeof

from app.arrays import Scale
from app.data.dataset import Dataset
from app.data.graph import UNKNOWN
from app.recommend import untrained_ranker, without_users
from app.recommend.signals import fixed_blend
from app.synthetic import generate
from tests.ranking.community import ITEMS, USERS, group_of, links, planted, rows, train
from trainer.evaluation.metrics import list_metrics, most_liked
from trainer.run import Run
from trainer.workers import Threads

NEW = USERS


def hits_of(served, group, count):
    by_popularity = np.argsort(-np.bincount(served.data.ratings.targets))
    return by_popularity[group_of(by_popularity) == group][:count]


def share_in(group, ranked):
    return np.mean(group_of(ranked.items) == group)


def test_the_learned_blend_beats_the_fixed_one_and_the_most_liked_list():
    served, test = planted()
    fixed = served._replace(ranker=served.ranker._replace(blend=fixed_blend()))
    learned, unlearned, baseline = (
        list_metrics(served.data, test, lists)["ndcg"]
        for lists in (
            lambda user: served.list(user).items,
            lambda user: fixed.list(user).items,
            most_liked(served.data),
        )
    )
    assert learned > unlearned > 1.3 * baseline


@pytest.mark.parametrize("group", range(3))
def test_five_stars_bring_more_of_the_same_and_one_star_does_not(trained, group):
    items = hits_of(trained, group, 3)
    loved, hated = (
        trained.after(ratings=[(NEW, item, stars) for item in items]).list(NEW) for stars in (5, 1)
    )
    before = trained.list(NEW, excluded=items.astype(np.int32))
    assert (before.strategy, loved.strategy) == ("popular", "personalized")
    assert share_in(group, loved) >= share_in(group, before) + 0.3
    assert share_in(group, hated) <= share_in(group, before)


def test_a_new_follow_brings_what_that_person_liked(served):
    liked = served.list(UNKNOWN, 60).items[-3:]
    served = served.after(ratings=[(NEW + 1, item, 5) for item in liked])
    before = served.list(NEW, 90).items.tolist()
    after = served.after(trust=[(NEW, NEW + 1, 1)]).list(NEW, 90).items.tolist()
    assert all(after.index(item) < before.index(item) for item in liked)


def test_a_follow_counts_where_training_saw_no_trust():
    served = train(generate(8000, 400, 200, 0))
    liked = served.list(UNKNOWN, 20).items[-1]
    served = served.after(ratings=[(401, liked, 5)], trust=[(400, 401, 1)])
    assert liked in served.list(400).items


def test_a_popular_item_that_people_dislike_does_not_lead():
    data = generate(8000, 400, 200, 0)
    flop = [(user, 200, 1 + user % 2) for user in range(350)]
    served = train(Dataset(data.scale, 400, 201, links(flop, data.ratings)))
    assert not any(200 in served.list(user).items for user in (UNKNOWN, *range(350, 400)))


def test_one_five_star_vote_does_not_beat_hundreds_of_good_ones(served):
    many = [(user, ITEMS, 5 if user % 5 < 3 else 4) for user in range(300)]
    served = served.after(ratings=[*many, (400, ITEMS + 1, 5)])
    for user in (UNKNOWN, 500, 501):
        assert served.list(user, candidates=rows(ITEMS + 1, ITEMS)).items[0] == ITEMS


def test_an_unrated_item_reaches_those_who_like_its_category(served):
    served = served.after(
        ratings=[(NEW + group, item, 5) for group in (0, 1) for item in hits_of(served, group, 6)],
        categories=[(ITEMS, 0, 1), (ITEMS + 1, 1, 1)],
    )
    for group in (0, 1):
        listed = served.list(NEW + group, 60).items
        assert ITEMS + group in listed
        assert ITEMS + 1 - group not in listed


@pytest.mark.parametrize(("low", "high"), [(0, 100), (-10, 10)])
def test_the_scale_does_not_matter(low, high):
    data = generate(1500, 100, 60, 200)
    stretched = low + (data.ratings.values - 1) * (high - low) / 4
    other = Dataset(Scale(low, high), 100, 60, data.ratings._replace(values=stretched), data.trust)
    plain = Dataset(data.scale, 100, 60, data.ratings, data.trust)
    first, second = train(plain), train(other)
    shared = [len({*first.list(user).items} & {*second.list(user).items}) for user in range(100)]
    assert np.mean(shared) > 9


@pytest.mark.parametrize("model", ["hybrid", "pmf", "global_mean"])
@pytest.mark.parametrize("stars", [1, 5])
def test_a_tiny_community_with_one_kind_of_rating_gets_the_fixed_blend(model, stars):
    pairs = [(0, 0), (1, 0), (1, 1), (2, 2), (3, 2), (3, 3), (4, 3)]
    data = Dataset(Scale(1.0, 5.0), 5, 4, links([(*pair, stars) for pair in pairs]))
    served = train(data, model)
    assert (served.ranker.blend == fixed_blend()).all()
    assert (served.list(0).items[0], served.list(2).items[0]) == (1, 3)


def test_one_rating_is_enough_to_train_on():
    served = train(Dataset(Scale(1.0, 5.0), 2, 2, links([(0, 1, 4)])))
    assert served.list(0).items.tolist() == [0]
    assert served.list(1).items.tolist() == [1, 0]


def test_training_gives_the_same_bits_on_any_number_of_threads():
    data = generate(6000, 300, 150, 900)
    one, three = (train(data, run=Run(Threads(count))).ranker for count in (1, 3))
    assert len(one.blend) > 1
    assert all(np.array_equal(*fields) for fields in zip(one, three, strict=True))


def test_erasure_leaves_nothing_of_a_user(trained):
    ranker, user = trained.ranker, trained.ranker.notable_users[0]
    erased = without_users(ranker, rows(user, USERS + 7))
    assert ranker.vectors[ranker.person_places[user]].any()
    assert not erased.vectors[ranker.person_places[user]].any()
    assert erased.person_places[user] == -1
    assert user not in erased.notable_users


def test_every_ranker_is_served_by_the_same_compiled_code(trained):
    erased = without_users(trained.ranker, rows(1))
    assert typeof(trained.ranker) == typeof(erased) == typeof(untrained_ranker())


def test_serving_neither_keeps_nor_drops_references_to_a_graph(trained):
    trained.list(1)
    before = [sys.getrefcount(array) for array in trained.data.graph]
    for user in range(50):
        trained.list(user, category=user % 3 - 1)
    assert [sys.getrefcount(array) for array in trained.data.graph] == before
