from dataclasses import replace

import numpy as np

from app.data.graph import UNKNOWN
from app.recommend import explain, similar_items, similar_users
from tests.ranking.community import ITEMS, USERS, group_of, rows

NEW = USERS


def reasons_for(served, user, item):
    return {reason.kind: reason for reason in explain(*served.parts, user, rows(item))[0]}


def test_a_stranger_is_given_no_personal_reasons(served):
    found = explain(*served.parts, UNKNOWN, served.list(UNKNOWN).items)
    assert all(found)
    kinds = {reason.kind for reasons in found for reason in reasons}
    assert kinds == {"popularity", "predicted_rating"}


def test_a_reason_names_the_liked_item_behind_it_and_never_a_disliked_one(served):
    liked, disliked = served.list(UNKNOWN).items[:2]
    served = served.after(ratings=[(NEW, liked, 5), (NEW, disliked, 1)])
    found = explain(*served.parts, NEW, served.list(NEW).items)
    assert {item for reasons in found for reason in reasons for item in reason.items} == {liked}
    for reasons in found:
        weights = [reason.weight for reason in reasons]
        assert weights == sorted(weights, reverse=True)
        assert min(weights) > 0


def test_a_reason_counts_only_the_trusted_people_who_liked_the_item(served):
    served = served.after(
        ratings=[(NEW + 1, 9, 5), (NEW + 2, 9, 4), (NEW + 3, 9, 1), (NEW + 4, 9, 5)],
        trust=[(NEW, NEW + other, 1) for other in (1, 2, 3)],
    )
    reasons = reasons_for(served, NEW, 9)
    assert reasons["trusted_people"].users.tolist() == [NEW + 1, NEW + 2]
    assert "own_ratings" not in reasons


def test_an_unrated_item_is_explained_by_its_category(served):
    served = served.after(ratings=[(NEW, 0, 5)], categories=[(ITEMS, 0, 1)])
    assert "categories" in reasons_for(served, NEW, ITEMS)
    assert "popularity" not in reasons_for(served, NEW, ITEMS)
    assert explain(*served.parts, NEW, rows(0)) == [[]]
    assert explain(*served.parts, NEW, rows()) == []


def test_similar_items_come_from_the_same_planted_group(trained):
    plain = replace(trained.data, categories=trained.data.categories.where(np.arange(0)))
    parts = trained._replace(data=plain).parts
    items = trained.ranker.popular[:100].tolist()
    shares = [
        np.mean(group_of(similar_items(*parts, one, 10)[0]) == group_of(one)) for one in items
    ]
    assert np.mean(shares) > 0.7


def test_similar_items_are_listable_and_cover_new_and_unknown_items(served):
    hidden = similar_items(*served.parts, 0, 5)[0]
    served = served.after(
        ratings=[(NEW + user, ITEMS + item, 5) for user in range(5) for item in (1, 2)],
        categories=[(ITEMS, 2, 1)],
        unlisted=hidden,
    )
    assert set(similar_items(*served.parts, 0, 1000)[0]) == set(range(1, ITEMS + 3)) - {*hidden}
    assert (group_of(similar_items(*served.parts, ITEMS, 10)[0]) == 2).all()
    assert similar_items(*served.parts, ITEMS + 1, 1)[0].tolist() == [ITEMS + 2]
    assert len(similar_items(*served.parts, UNKNOWN, 10)[0]) == 10


def test_a_like_minded_user_is_suggested_before_one_who_disagrees(served):
    items = served.list(UNKNOWN, 200).items[-8:]
    opinions = {NEW: 5, NEW + 1: 5, NEW + 2: 1, NEW + 3: 5}
    served = served.after(
        ratings=[(user, item, stars) for user, stars in opinions.items() for item in items],
        trust=[(NEW, NEW + 3, 1)],
    )
    people, scores = similar_users(*served.parts, NEW, 20)
    assert people[0] == NEW + 1
    assert len(set(people)) == 20
    assert not {NEW, NEW + 2, NEW + 3} & set(people)
    assert (np.diff(scores) <= 0).all()


def test_a_stranger_is_offered_people_but_never_a_deleted_one(served):
    gone = similar_users(*served.parts, UNKNOWN, 10)[0][0]
    ratings, trust = served.data.ratings, served.data.trust
    data = replace(
        served.data,
        ratings=ratings.where(ratings.sources != gone),
        trust=trust.where((trust.sources != gone) & (trust.targets != gone)),
    )
    people = similar_users(*served._replace(data=data).parts, UNKNOWN, 100)[0]
    assert len(people) == 100
    assert gone not in people
