from collections import Counter, defaultdict

import numpy as np
import pytest

from app.data.changes import Kind
from app.recommend.explain import KINDS
from app.recommend.features.declared import FEATURES
from tests.ranking.asking import answer, blocks, established, reasons, well_known
from tests.ranking.community import (
    ITEMS,
    NOW,
    USERS,
    fickle_site,
    film_site,
    rated,
    trusts,
    viewed,
)

ORDERS = ("best", "predicted_rating", "trending", "newest", "friends", "onboarding")


class Facts:
    """What a log of changes says, worked out without the engine."""

    def __init__(self, changes):
        self.stars, self.times = defaultdict(dict), defaultdict(dict)
        self.trustees, self.friends, self.blocked = (defaultdict(set) for _ in range(3))
        self.actors, self.categories = defaultdict(set), defaultdict(set)
        for kind, first, second, value in changes:
            if kind in (Kind.RATING, Kind.EVENT):
                self.actors[second].add(first)
                self.times[first][second] = max(value[1], self.times[first].get(second, 0))
                if kind == Kind.RATING:
                    self.stars[first][second] = value[0]
            elif kind == Kind.ITEM:
                self.categories[first] = set(value["categories"])
            else:
                both_ways = self.friends if kind == Kind.TRUST else self.blocked
                both_ways[first].add(second)
                both_ways[second].add(first)
                self.trustees[first] |= {second} if kind == Kind.TRUST else set()
        actions = [(time, item) for own in self.times.values() for item, time in own.items()]
        self.latest_first = [item for _, item in sorted(actions, reverse=True)]

    def fans(self, item):
        return {one for one in self.actors[item] if self.stars[one].get(item, 5) >= 4}

    def are_enough(self, people, item, is_public):
        return len(people) >= 3 or (is_public and any(item in self.stars[one] for one in people))

    def check(self, user, listed, reason, is_public):
        item, kind, stars = listed["item_id"], reason["kind"], self.stars[user]
        named = [one["item_id"] for one in reason.get("items", [])]
        fans = self.fans(item) - self.blocked[user] - {user}
        assert bool(named) == (kind in KINDS[:3])
        assert all(one in self.times[user] and stars.get(one, 5) > 2.5 for one in named)
        match kind:
            case "own_ratings":
                assert all(stars[one] >= 4 for one in named)
            case "recent_actions":
                fifth_latest = sorted(self.times[user].values())[-5:][0]
                assert all(self.times[user][one] >= fifth_latest for one in named)
            case "goes_together":
                others = self.actors[item] - self.blocked[user] - {user}
                assert all(self.are_enough(others & self.actors[x], item, is_public) for x in named)
            case "trusted_people":
                fans &= self.trustees[user]
                raters = {one for one in fans if item in self.stars[one]}
                shown = raters if is_public else set()
                counted = fans if len(fans - shown) >= 3 else shown
                assert reason["count"] == len(counted) > 0
                assert set(reason.get("users", [])) == shown
                assert ("liked" in reason["text"]) == (counted <= raters)
            case "trust_network":
                near = self.friends[user] - self.blocked[user]
                network = near.union(*(self.friends[one] for one in near))
                assert self.are_enough(fans & network, item, is_public)
            case "trending":
                usual = len(self.fans(item)) / len(self.latest_first)
                spans = (32, 128, 512, 2048, 8192)
                lately = [self.latest_first[:span].count(item) for span in spans]
                assert any(n >= max(3, 2 * usual * s) for n, s in zip(lately, spans, strict=True))
            case "popularity":
                assert len(self.actors[item]) >= 2.9 * len(self.latest_first) / len(self.actors)
            case "predicted_rating":
                assert listed["predicted_rating"] >= 3.999
            case "categories":
                liked = [one for one in self.times[user] if stars.get(one, 5) >= 4]
                assert any(self.categories[item] & self.categories[one] for one in liked)
            case "content":
                assert any(self.categories[item] & self.categories[x] for x in self.times[user])
            case "repeat":
                assert item in self.times[user]
            case _:
                pytest.fail(f"Nothing in the data bears out {reason}")


def later_changes(random):
    def some(limit, count):
        return random.integers(limit, size=count).tolist()

    edges = {*zip(some(60, 900), some(USERS, 900), strict=True)}
    edges = sorted((user, other) for user, other in edges if user != other)
    pairs = list(enumerate(zip(some(USERS + 20, 600), some(ITEMS + 5, 600), strict=True)))
    return [
        *(trusts(*edge) for edge in edges),
        *(blocks(*edge) for edge in edges[::5]),
        *(rated(*pair, 1 + at % 5, NOW + at) for at, pair in pairs[::2]),
        *(viewed(*pair, NOW + at) for at, pair in pairs[1::2]),
    ]


@pytest.mark.parametrize("is_public", [False, True])
def test_every_reason_is_borne_out_by_the_stored_data(films, is_public):
    random = np.random.default_rng(3)
    later = later_changes(random)
    engine, facts, seen = films.engine(later, is_public), Facts(films.changes + later), Counter()
    for user in [*map(str, range(60)), *map(str, range(USERS - 20, USERS + 25))]:
        for order in ("best", random.choice(ORDERS[1:])):
            options = {"order": order, "repeats": random.random() < 0.2, "name_users": True}
            for item in answer(engine, user, explain=True, **options):
                weights = [reason["weight"] for reason in item["reasons"]]
                assert weights == sorted(weights, reverse=True)
                assert len(weights) == len({one["kind"] for one in item["reasons"]}) <= 3
                for reason in item["reasons"]:
                    facts.check(user, item, reason, is_public)
                    seen[reason["kind"]] += 1
    assert {*KINDS} - {*seen} <= {"content"}


def test_every_feature_counts_towards_a_kind_that_is_checked():
    assert {about.reason for about in FEATURES.values()} <= {None, *KINDS}


def test_a_site_of_events_is_told_nothing_of_ratings_or_trust():
    site = fickle_site()
    engine, facts = site.engine(), Facts(site.changes)
    items = [(user, item) for user in "0123456789" for item in answer(engine, user, explain=True)]
    for user, item in items:
        for reason in item["reasons"]:
            facts.check(user, item, reason, False)
    kinds = {reason["kind"] for _, item in items for reason in item["reasons"]}
    assert {"recent_actions", "goes_together"} <= kinds
    assert sum(bool(item["reasons"]) for _, item in items) > 0.9 * len(items)


def test_a_stranger_is_given_no_personal_reasons(films):
    items = answer(films.engine(), None, explain=True)
    kinds = {reason["kind"] for item in items for reason in item["reasons"]}
    assert "popularity" in kinds
    assert kinds <= {"popularity", "trending", "predicted_rating"}


def test_a_liked_item_is_named_and_a_middling_one_is_never_called_liked():
    liked, middling = well_known(film_site(), 2)
    engine = film_site().engine([rated("me", liked, 5), rated("me", middling, 3)])
    texts = {
        one["text"] for item in answer(engine, "me", 30, explain=True) for one in item["reasons"]
    }
    assert {text for text in texts if text.startswith("You liked")} == {f"You liked {liked}"}


def test_an_order_s_own_evidence_comes_first(films):
    later = [*established(*"abc"), *(trusts("me", one) for one in "abc")]
    later += [rated(one, "hit", 5, NOW + 1) for one in "abc"]
    engine = films.engine(later)
    assert next(iter(reasons(engine, "me", "hit", order="trending"))) == "trending"
    first, *_ = reasons(engine, "me", "hit", order="friends").values()
    assert (first["text"], first["count"]) == ("3 people you trust liked it", 3)


def test_reasons_change_no_list(films):
    engine = films.engine()
    for order in ORDERS:
        explained = answer(engine, 1, order=order, explain=True)
        assert [item | {"reasons": 0} for item in answer(engine, 1, order=order)] == [
            item | {"reasons": 0} for item in explained
        ]
