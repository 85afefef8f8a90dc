"""Dislikes, trustees' likes, blocks and whom to follow."""

from functools import cache

import numpy as np
import pytest

from app.data.changes import Kind
from app.data.graph import DAY
from tests.ranking.asking import answer, blocks, established, scores, suggested, well_known
from tests.ranking.community import (
    ITEMS,
    NOW,
    USERS,
    film_site,
    group_of,
    listed,
    rated,
    train,
    trusts,
)

TRILOGY = (ITEMS, ITEMS + 1, ITEMS + 2)


@cache
def thin_site():
    """It has a much-loved trilogy, and a dozen edges."""
    changes = [change for change in film_site().changes if change[0] != Kind.TRUST]
    fans = np.random.default_rng(0).choice(USERS, 250, replace=False).tolist()
    times = {fan: NOW - at * DAY // 4 for at, fan in enumerate(fans)}
    changes += [rated(fan, part, 5, times[fan]) for fan in fans for part in TRILOGY]
    return train([*changes, *(trusts(user, user + 1) for user in range(12))])


@pytest.mark.parametrize("stars", [1, 1.5, 2])
def test_disliking_two_parts_of_a_trilogy_pushes_the_third_away(stars):
    engine = thin_site().engine([rated("me", part, stars) for part in TRILOGY[:2]])
    assert TRILOGY[2] in listed(engine, None)
    assert TRILOGY[2] not in listed(engine, "me", 20)


def test_that_holds_beside_many_likes_but_not_against_a_like_of_the_series():
    site = thin_site()
    others = [rated("me", item, 5, NOW - DAY) for item in range(0, 160, 8)]
    hater = site.engine([*others, *(rated("me", part, 1) for part in TRILOGY[:2])])
    torn = site.engine([*others, rated("me", TRILOGY[0], 1), rated("me", TRILOGY[1], 5)])
    assert TRILOGY[2] not in listed(hater, "me", 20)
    assert TRILOGY[2] in listed(torn, "me", 20)


def test_disliking_the_best_known_of_a_kind_brings_less_of_that_kind():
    known = np.array(well_known(film_site(), 100))
    group = group_of(known[0])
    disliked = known[group_of(known) == group][:4]
    engine = film_site().engine([rated("me", item, 1) for item in disliked])
    offered = [str(item) for item in known if item not in disliked]

    def mean_place(user):
        return np.flatnonzero(
            group_of(listed(engine, user, 100, candidates=offered)) == group
        ).mean()

    assert mean_place("me") > mean_place(None) + 10


@pytest.mark.parametrize(("fans", "is_public"), [("a", True), ("ab", False)])
def test_a_trustee_s_like_never_lowers_an_item(fans, is_public):
    site = thin_site()
    for user in range(20, 26):
        later = [*established(*fans), *(trusts(user, fan) for fan in fans)]
        engine = site.engine(later, is_public)
        for item in sorted({*range(user, ITEMS, 12)} - site.met_by(user)):
            before = scores(engine, user, [item])[str(item)]
            engine.community.apply([rated(fan, item) for fan in fans])
            assert scores(engine, user, [item])[str(item)] > before
            engine.community.apply([(Kind.RATING, fan, str(item), None) for fan in fans])


@pytest.mark.parametrize("block", [blocks("me", "pest"), blocks("pest", "me")])
def test_a_block_undoes_an_edge_and_the_paths_through_it(films, block):
    later = [*established("me", "pest", "x", "y"), trusts("pest", "x"), trusts("pest", "y")]
    later += [rated(one, item) for one in ("pest", "x", "y") for item in range(300, 320)]

    def told(*changes):
        engine = films.engine([*later, *changes], public_ratings=True)
        return [answer(engine, "me", order=one, explain=True) for one in ("best", "friends")]

    edges = trusts("me", "pest"), trusts("pest", "me")
    assert told(*edges, block) == told() != told(*edges)


def test_a_blocked_person_has_no_vote_as_a_friend_s_friend_or_a_fellow_fan(films):
    def told(fan, *changes):
        later = [*established("me", "friend", "pest", "other"), trusts("me", "friend")]
        later += [trusts("friend", "pest"), rated("pest", "shared"), rated("me", "shared")]
        later += [rated(fan, "rare", 5, NOW + 1), *changes]
        return answer(films.engine(later, public_ratings=True), "me", candidates=["rare"])

    assert told("pest", blocks("me", "pest")) == told("other", blocks("me", "pest"))
    assert told("pest") != told("other")


def test_a_like_minded_user_is_suggested_unless_followed_or_blocked(films):
    opinions = {"me": 5, "twin": 5, "followed": 5, "blocked": 5, "opposite": 1}
    later = [rated(one, item, x) for one, x in opinions.items() for item in range(340, 348)]
    engine = films.engine([*later, trusts("me", "followed"), blocks("me", "blocked")])
    people = suggested(engine, "me", 20)
    assert {*people} & {*opinions} == {people[0]} == {"twin"}
    assert len({*people}) == 20
    assert "me" in suggested(engine, "twin")
    assert "me" not in suggested(engine, "blocked", 100)


def test_people_who_are_still_there_are_preferred(films):
    later = [rated("me", item) for item in range(340, 350)]
    later += [rated("gone", item, 5, NOW - 1000 * DAY) for item in range(340, 350)]
    later += [rated("here", item, 5, NOW - 10 * DAY) for item in range(340, 344)]
    assert suggested(films.engine(later), "me")[0] == "here"


def test_a_stranger_is_offered_people_but_never_a_deleted_one(films):
    gone = suggested(films.engine(), "stranger")[0]
    people = suggested(films.engine([(Kind.USER_DELETED, gone, "", None)]), "stranger", 100)
    assert len(people) == 100
    assert gone not in people
