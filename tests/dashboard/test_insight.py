"""The routes behind the views, and how the pages are served."""

import time
from collections import Counter

import numpy as np
import pytest

from app.arrays import Scale
from app.dashboard import event_counts as counting
from app.dashboard.histograms import rating_histogram
from app.records import EVENTS
from app.records import RATINGS as RATINGS_TABLE
from app.store.insight import read_events, read_ratings
from app.store.writes import Upsert, commit_writes
from tests.dashboard.community import EDGES, ODD_ITEM, ODD_USER, RATINGS, SCRIPT_TITLE
from tests.support.records import event, write


def counts(bars):
    return {bar["low"]: bar["count"] for bar in bars if bar["count"]}


def found(server, kind, query, **options):
    rows = server.get(f"/insight/{kind}s", q=query, **options)[f"{kind}s"]
    return [row[f"{kind}_id"] for row in rows]


def test_every_route_needs_the_admin_key(server):
    paths = [path for path in server.get("/openapi.json")["paths"] if path.startswith("/insight")]
    assert paths
    for path in paths:
        assert server.anyone.get(path).status_code == 401
        assert server.api.get(path).status_code == 403


def test_the_overview_counts_writes_and_deletions_since_the_model(server):
    before = server.get("/insight/overview")
    changed, removed = RATINGS[0] | {"rating": RATINGS[0]["rating"] % 5 + 1}, RATINGS[1]
    added = {"user_id": "newcomer", "item_id": "novelty", "rating": 1}
    server.post("/ratings", [changed, added])
    server.delete("/ratings", user_id=removed["user_id"], item_id=removed["item_id"])
    server.post("/trust", {"truster_id": "newcomer", "trustee_id": "silent"})

    now, ratings = server.get("/insight/overview"), [changed, added, *RATINGS[2:]]
    assert (now["users"], now["items"]) == (before["users"] + 2, before["items"] + 1)
    assert (now["ratings"], now["edges"]) == (len(ratings), len(EDGES) + 1)
    assert counts(now["rating_histogram"]) == Counter(row["rating"] for row in ratings)
    lengths = [*Counter(row["user_id"] for row in ratings).values()]
    lengths += [0] * (now["users"] - len(lengths))
    for bar in now["users_by_ratings"]:
        high = len(ratings) if bar["high"] is None else bar["high"]
        assert bar["count"] == sum(bar["low"] <= length <= high for length in lengths)
    assert found(server, "user", "newc") == ["newcomer"]

    server.delete("/users/newcomer")
    server.post("/ratings", [row | {"timestamp": time.time()} for row in RATINGS[:2]])
    assert server.get("/insight/overview") == before
    assert found(server, "user", "newcomer") == found(server, "item", "novelty") == []
    assert server.admin.get("/insight/user?user_id=newcomer").status_code == 404
    assert server.admin.get("/insight/item?item_id=novelty").status_code == 404


def test_search_puts_an_exact_id_first_and_then_the_most_rated(server):
    popularity = Counter(row["item_id"] for row in RATINGS)
    exact, *others = found(server, "item", "film-1")
    assert exact == "film-1"
    assert sorted(others) == [f"film-{number}" for number in range(10, 20)]
    assert [popularity[id_] for id_ in others] == sorted(map(popularity.get, others), reverse=True)
    assert popularity[found(server, "item", "", n=1)[0]] == max(popularity.values())


def test_search_takes_words_in_any_order_case_and_accent(server):
    assert found(server, "item", "МОСКВА ete") == ["unrated"]
    assert found(server, "item", "ete film") == found(server, "item", ".*") == []
    assert found(server, "user", "%2f") == [ODD_USER]


def test_profiles(server):
    user = server.get("/insight/user", user_id=ODD_USER)
    assert (user["ratings"], user["mean_rating"], user["trusted_by"]) == (2, 3.5, 1)
    assert user["trustees"] == [{"user_id": "user-3", "weight": 0.5}]
    item = server.get("/insight/item", item_id=ODD_ITEM)
    assert (item["title"], counts(item["rating_histogram"])) == (SCRIPT_TITLE, {5: 101})
    assert server.get("/insight/user", user_id="user-9")["blocked_by"] == 1
    assert server.get("/insight/item", item_id="unrated")["mean_rating"] is None
    [best] = server.get("/insight/ratings", user_id=ODD_USER, order="highest", n=1)["ratings"]
    assert (best["title"], best["rating"]) == (SCRIPT_TITLE, 5)


@pytest.mark.parametrize(
    "path",
    [
        "ratings",
        "events?type=view",
        "recommendations?user_id=a&order=odd",
        "ratings?user_id=%00",
        "ratings?item_id=1&order=best",
        "items?n=1001",
    ],
)
def test_bad_queries_are_refused(server, path):
    assert server.admin.get(f"/insight/{path}").status_code == 422


def test_ratings_come_in_order_and_in_pages(database):
    given = {"a": 2, "b": 5, "c": 2}
    for user_id, rating in given.items():
        rows = [{"user_id": user_id, "item_id": item_id, "rating": rating} for item_id in "xy"]
        commit_writes(database, [Upsert(RATINGS_TABLE, rows)])

    def raters(order, offset=0, count=9):
        with database.reading() as connection:
            rows = read_ratings(connection, {"item_id": "x"}, order, offset, count)
        return "".join(row.user_id for row in rows)

    assert [raters("newest"), raters("highest"), raters("lowest")] == ["cba", "bac", "acb"]
    assert raters("lowest", offset=1, count=1) == "c"


def test_events_are_read_and_counted_within_bounds(database, monkeypatch):
    def counted(revision, **ids):
        found = counting.event_counts(database, ids, revision)
        return [(one["type"], one["count"]) for one in found["types"]], found["complete"]

    for row in (event("b", "x", "buy"), event("a", "x"), event("a", "y"), event("b", "y")):
        write(database, EVENTS, row)
    with database.reading() as connection:
        assert [row.user_id for row in read_events(connection, {"item_id": "x"}, 0, 9)] == [
            "a",
            "b",
        ]
    assert counted(1) == ([("view", 3), ("buy", 1)], True)
    assert counted(1, user_id="a") == ([("view", 2)], True)
    assert counted(1, user_id="b") == counted(1, item_id="x") == ([("buy", 1), ("view", 1)], True)

    monkeypatch.setattr(counting, "COUNT_LIMIT", 2)
    monkeypatch.setattr(counting, "EVENTS_PER_SECOND", 0.001)
    assert counted(1) == ([("view", 3), ("buy", 1)], True)  # nothing was written
    assert counted(2) == ([("view", 2)], False)
    monkeypatch.setattr(counting, "COUNT_LIMIT", 9)
    assert counted(3) == ([("view", 2)], False)  # a costly count stands for a while


@pytest.mark.parametrize(
    ("scale", "ratings", "bar_count", "wanted"),
    [
        ((1, 5), [], 5, {}),
        ((0.5, 5), [0.5, 4, 4], 10, {0.5: 1, 4: 2}),
        ((0.5, 5), [4], 10, {4: 1}),
        ((-10, 10), [-10, 0], 21, {-10: 1, 0: 1}),
        ((0, 100), [0, 9, 10, 100], 10, {0: 2, 10: 1, 90: 1}),
        ((0, 1), [0.1, 0.7, 0.75], 10, {0.1: 1, 0.7: 2}),
    ],
)
def test_the_histogram_suits_the_scale(scale, ratings, bar_count, wanted):
    bars = rating_histogram(np.array(ratings, np.float32), Scale(*scale))
    assert (len(bars), counts(bars)) == (bar_count, wanted)


@pytest.mark.parametrize("path", ["/dashboard", "/docs", "/dashboard/static/docs.html"])
def test_pages_come_under_a_strict_policy(server, path):
    headers = server.anyone.get(path).raise_for_status().headers
    policy = headers["content-security-policy"]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(
        policy.split("; ")
    )
    assert "unsafe" not in policy
    assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("path", ["..%2Fpages.py", "%2E%2E/pages.py", "js", "", "x" * 300])
def test_only_static_files_are_served(server, path):
    assert server.anyone.get(f"/dashboard/static/{path}").status_code == 404
