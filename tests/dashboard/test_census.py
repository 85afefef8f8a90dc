"""Counts and searches that follow a live community."""

import asyncio
import gc
import random
import weakref
from collections import Counter

import pytest

from app.arrays import Scale
from app.dashboard import census as census_module
from app.dashboard.census import census_of
from app.dashboard.histograms import count_bars
from app.data.changes import Kind
from app.data.community import pack_community
from app.data.graph import RATED, TRUSTS
from app.data.live import LiveCommunity
from app.data.snapshot import build_snapshot

SCALE = Scale(1, 5)
TITLES = [
    "Ocean's Eleven (2001)",
    "Ocean’s Twelve",
    "WALL·E (2008)",
    "Wall Street",
    "Łódź Ghetto",
    "Spider Man",
    "E.T. the Extra-Terrestrial",
    "Heathers",
    "Body Heat",
    "Heat (1995)",
    "Matrix Reloaded, The (2003)",
    "Matrix, The (1999)",
    "Æon Flux",
    "?",
]


def community_of(ratings):
    rows = [(user, item, rating, 0) for (user, item), rating in ratings.items()]
    return LiveCommunity(pack_community(build_snapshot(SCALE, [[*zip(*rows, strict=True)]])))


def counted(live):
    census = census_of(live, SCALE)
    asyncio.run(census.update(live))
    return census


def described(item_id, title, available=True):
    details = {"title": title, "categories": [], "available": available, "described_at": 0}
    return Kind.ITEM, item_id, None, details


def titles_found(live, query):
    rows = asyncio.run(census_of(live, SCALE).items.find(live, query, 10))
    return [live.titles[row] for row in rows]


def test_the_counts_equal_a_recount_after_any_writes():
    chance = random.Random(0)

    def pair(bound):
        return f"u{chance.randrange(bound)}", f"i{chance.randrange(bound // 50)}"

    ratings, edges = {pair(1500): chance.randint(1, 5) for _ in range(6000)}, set()
    live = community_of(ratings)
    for _ in range(6):
        for _ in range(400):
            (user, item), rating, draw = pair(2500), chance.randint(2, 10) / 2, chance.random()
            if draw < 0.7:
                live.apply([(Kind.RATING, user, item, [rating, 1])])
                ratings[user, item] = rating
            elif draw < 0.8:
                live.apply([(Kind.TRUST, user, "star", 1.0)])
                edges.add(user)
            elif draw < 0.995:
                live.apply([(Kind.USER_DELETED, user, None, None)])
                ratings = {key: value for key, value in ratings.items() if key[0] != user}
                edges.discard(user)
            else:
                live.apply([(Kind.ITEM_DELETED, item, None, None)])
                ratings = {key: value for key, value in ratings.items() if key[1] != item}
        with live.visitor(0, [(Kind.RATING, "", "i1", [5, 1])]):
            pass

        census = counted(live)
        assert (census.users.total(RATED), census.users.total(TRUSTS)) == (len(ratings), len(edges))
        bars = Counter({bar["low"]: bar["count"] for bar in census.ratings.bars()})
        assert bars == Counter(ratings.values())
        of_users = Counter(dict.fromkeys([*edges, "star"], 0))
        of_users.update(user for user, _ in ratings)
        of_items = Counter(item for _, item in ratings)
        for population, lengths in ((census.users, of_users), (census.items, of_items)):
            assert len(population) == len(lengths)
            for bar in count_bars(population.by_ratings):
                high = len(ratings) if bar["high"] is None else bar["high"]
                assert bar["count"] == sum(bar["low"] <= n <= high for n in lengths.values())


@pytest.mark.parametrize("user_count", [10, 10_000])
def test_a_recount_reads_only_what_was_written_to(user_count, monkeypatch):
    live = community_of({(f"u{user}", f"i{user}"): 3 for user in range(user_count)})
    counted(live)
    read, lengths, binned = [], census_module._lengths, census_module.bin_ratings
    monkeypatch.setattr(census_module, "_lengths", lambda *a: read.extend(a[2]) or lengths(*a))
    monkeypatch.setattr(census_module, "bin_ratings", lambda *a: read.extend(a[0]) or binned(*a))
    counted(live)
    assert not read
    live.apply([(Kind.RATING, "u1", "i2", [4, 1])])
    assert counted(live).users.total(RATED) == user_count + 1
    assert 0 < len(read) < 30


def test_the_counts_do_not_keep_a_replaced_model_in_memory():
    live = community_of({("u", "i"): 3})
    gone = weakref.ref(counted(live)), weakref.ref(live)
    del live
    gc.collect()
    assert [reference() for reference in gone] == [None, None]


@pytest.fixture
def films():
    """The earlier a title is in the list, the more ratings it has."""
    places = range(len(TITLES))
    live = community_of({(f"u{user}", f"#{at}"): 3 for at in places for user in places[at:]})
    live.apply(described(f"#{at}", title) for at, title in enumerate(TITLES))
    return live


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Ocean’s Eleven", ["Ocean's Eleven (2001)"]),
        ("Oceans Eleven", ["Ocean's Eleven (2001)"]),
        ("ocean´s twelve", ["Ocean’s Twelve"]),
        ("wall-e", ["WALL·E (2008)"]),
        ("wall e", ["WALL·E (2008)", "Wall Street"]),
        ("lodz", ["Łódź Ghetto"]),
        ("AEON", ["Æon Flux"]),
        ("spider-man", ["Spider Man"]),
        ("heat", ["Heat (1995)", "Body Heat", "Heathers"]),
        ("The Matrix", ["Matrix, The (1999)", "Matrix Reloaded, The (2003)"]),
        ("E.T.", ["E.T. the Extra-Terrestrial", "Wall Street", "Łódź Ghetto"]),
        ("?", ["?"]),
        ("...", []),
    ],
)
def test_a_title_is_found_as_people_type_it(films, query, wanted):
    assert titles_found(films, query) == wanted


def test_search_follows_new_changed_and_deleted_titles(films):
    assert titles_found(films, "heathers") == ["Heathers"]
    films.apply([described("#7", "Renamed"), described("new", "Heathers II")])
    assert titles_found(films, "heathers") == ["Heathers II"]
    films.apply([(Kind.ITEM_DELETED, "new", None, None)])
    assert titles_found(films, "heathers") == titles_found(films, "new") == []
