"""Mostly by comparing two sites that differ only in whose secret it is."""

import pytest

from app.settings import Settings
from tests.ranking.asking import answer, established, reasons, scores, suggested
from tests.ranking.community import NOW, rated, trusts, viewed

SECRETS = [*map(str, range(300, 330)), "rare"]
ASKING = (
    {},
    {"candidates": SECRETS},
    {"order": "friends"},
    {"order": "predicted_rating", "candidates": SECRETS},
    {"novelty": 1.0},
    {"similar_to": "rare"},
)


def with_secrets_of(films, person, act, is_public=False):
    later = [*established("target", "other"), *(act(person, item) for item in SECRETS)]
    later += [act("other" if person == "target" else "target", f"not {x}") for x in SECRETS]
    return films.engine([*later, trusts("follower", "target")], is_public)


def all_that_is_told(engine):
    visitor = [trusts("", "target")]
    return [
        *(answer(engine, "follower", 50, explain=True, name_users=True, **one) for one in ASKING),
        *(answer(engine, None, 50, visitor, explain=True, **one) for one in ASKING),
        engine.predict([None] * len(SECRETS), SECRETS, visitor),
    ]


@pytest.mark.parametrize(("act", "is_public"), [(rated, False), (viewed, False), (viewed, True)])
def test_following_one_person_tells_nothing_of_what_they_did(films, act, is_public):
    theirs, not_theirs = (with_secrets_of(films, x, act, is_public) for x in ("target", "other"))
    assert all_that_is_told(theirs) == all_that_is_told(not_theirs)


def test_public_ratings_give_one_follow_its_full_effect(films):
    engine = with_secrets_of(films, "target", rated, is_public=True)
    assert sum(item["item_id"] in SECRETS for item in answer(engine, "follower")) >= 8
    reason = reasons(engine, "follower", "rare", name_users=True)["trusted_people"]
    assert (reason["text"], reason["users"]) == ("1 person you trust liked it", ["target"])
    assert "users" not in reasons(engine, "follower", "rare")["trusted_people"]


def test_naming_users_makes_ratings_public():
    assert not Settings().shows_ratings
    assert Settings(public_ratings=True).shows_ratings
    assert Settings(explain_names_users=True).shows_ratings


def test_evidence_needs_two_people_and_a_reason_three(films):
    def liked_by(fans):
        later = [*established(*"abcxyz"), *(trusts("me", one) for one in "abc")]
        engine = films.engine([*later, *(rated(one, "rare") for one in fans)])
        kinds = reasons(engine, "me", "rare")
        return scores(engine, "me", ["rare"])["rare"], {"trusted_people", "trust_network"} & {
            *kinds
        }

    none, one, two, three = map(liked_by, ("xyz", "ayz", "abz", "abc"))
    assert none == one
    assert one[0] < two[0] < three[0]
    assert (two[1], three[1]) == (set(), {"trusted_people"})


def test_one_shared_item_leads_to_nothing_else_of_its_other_fan(films):
    def told(fan):
        later = [*established("target", "other"), rated("target", "shared", 5, NOW + 1)]
        later += [rated(fan, item, 5, NOW + 2) for item in SECRETS]
        engine = films.engine([*later, rated("me", "shared", 5, NOW + 3)])
        ways = ({}, {"candidates": SECRETS}, {"similar_to": "shared"})
        return [answer(engine, "me", 50, explain=True, **options) for options in ways]

    assert told("target") == told("other")


@pytest.mark.parametrize(("act", "is_public"), [(rated, False), (viewed, False), (viewed, True)])
def test_one_shared_item_makes_nobody_similar(films, act, is_public):
    def told(item):
        later = [*established("fan"), act("fan", item), rated("me", "rare"), rated("me", "odd")]
        return films.engine(later, is_public).similar_users("me", 1000)

    assert told("rare") == told("another")


def test_two_shared_items_do_and_so_does_one_public_rating(films):
    later = [*established("fan"), rated("fan", "rare"), rated("me", "rare"), rated("me", "odd")]
    assert suggested(films.engine([*later, viewed("fan", "odd")]), "me")[0] == "fan"
    assert suggested(films.engine(later, public_ratings=True), "me")[0] == "fan"
