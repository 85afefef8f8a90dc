"""Each option as a site sends it. `tests/options` has what they mean in detail."""

import json

import pytest

from tests.support.needs import served_from_postgres


def ids(listing):
    return [item["item_id"] for item in listing["items"]]


def refusal(answer):
    assert answer.status_code == 422, answer.text
    return answer.json()["detail"]


@served_from_postgres
def test_a_filter_works_alike_on_every_route_and_follows_a_change(server, me):
    def describe(item_id, price):
        server.post("/items", {"item_id": f"{me}-{item_id}", "attributes": {me: price}})

    def found():
        query, text = {me: {"$lt": 20}}, json.dumps({me: {"$lt": 20}})
        lists = [
            server.get("/users/u1/recommendations", filter=text),
            server.get("/items/i1/similar", filter=text),
            server.post("/recommendations", {"filter": query}),
            server.post("/pages", {"rows": [{"filter": query}]})["rows"][0],
        ]
        return {tuple(ids(listing)) for listing in lists}

    describe("a", 10)
    describe("b", 30)
    assert found() == {(f"{me}-a",)}
    describe("a", 25)
    describe("b", 15)
    assert found() == {(f"{me}-b",)}


@served_from_postgres
def test_mistakes_are_named(server):
    get, post = server.api.get, server.api.post
    assert "no item has the attribute 'agee'" in refusal(get('/items/i1/similar?filter={"agee":1}'))
    assert "filter: Not valid JSON" in refusal(get("/users/u1/recommendations?filter=year>3"))
    assert "rows[1].filter" in refusal(post("/pages", json={"rows": [{}, {"filter": {"agee": 1}}]}))
    assert "rows[0].user_id" in refusal(post("/pages", json={"rows": [{"user_id": "u1"}]}))
    assert "at most 20" in refusal(post("/pages", json={"rows": [{}] * 21}))
    assert "events[0].type" in refusal(post("/recommendations", json={"events": [{"item_id": 1}]}))
    assert "pairs[0].user_id" in refusal(post("/predictions", json={"pairs": [{"item_id": "i1"}]}))
    pairs = [{"user_id": user_id, "item_id": "i1"} for user_id in ("u1", "u2")]
    assert "one user" in refusal(post("/predictions", json={"pairs": pairs, "trusts": ["u3"]}))


@served_from_postgres
def test_a_visitor_s_events_are_personal_and_come_back_only_as_repeats(server):
    body = {"events": [{"item_id": "i3", "type": "view"}], "candidates": ["i3", "i4"]}
    answer = server.post("/recommendations", body)
    assert (answer["strategy"], ids(answer)) == ("personalized", ["i4"])
    assert sorted(ids(server.post("/recommendations", body | {"repeats": True}))) == ["i3", "i4"]


@served_from_postgres
def test_a_stored_user_keeps_their_followers_beside_a_visitor_s_history(server, me):
    server.post("/trust", [{"truster_id": f"u{n}", "trustee_id": me} for n in (3, 15, 27, 39)])
    body = {"user_id": me, "events": [{"item_id": "never-seen", "type": "view"}]}
    answer = server.post("/recommendations", body)
    assert answer["strategy"] == "personalized"
    assert answer == server.get(f"/users/{me}/recommendations")
    server.delete(f"/users/{me}")


@pytest.mark.parametrize("who", [{"user_id": "u1"}, {"ratings": [{"item_id": "i3", "rating": 5}]}])
@served_from_postgres
def test_a_page_is_its_rows_one_by_one_without_what_came_before(server, who):
    rows = [
        {"n": 5},
        {"n": 5, "category": ["c1", "c2"]},
        {"n": 5, "order": "trending"},
        {"n": 5, "similar_to": "i2"},
        {"n": 5, "diversity": 0.5},
        {"n": 5, "explain": True},
        {"n": 5, "repeats": True},
        {"n": 5, "order": "newest"},
    ]
    shown = []
    for row, listing in zip(
        rows, server.post("/pages", {**who, "rows": rows})["rows"], strict=True
    ):
        assert ids(listing) == ids(server.post("/recommendations", who | row | {"exclude": shown}))
        shown += ids(listing)
    assert len(set(shown)) == 40


@served_from_postgres
def test_predictions_take_a_visitor_s_ratings_and_give_a_rating_that_exists(server, me):
    ratings = [{"item_id": "i3", "rating": 1.3}, {"item_id": "i15", "rating": 1}]
    pairs = [{"item_id": "i3"}, {"item_id": "i27"}]
    visitor = server.post("/predictions", {"pairs": pairs, "ratings": ratings})["predictions"]
    assert [(one["user_id"], one.get("rating")) for one in visitor] == [(None, 1.3), (None, None)]
    assert visitor[1]["predicted_rating"] < server.predicted(me, "i27")["predicted_rating"]
    server.post("/ratings", [row | {"user_id": me} for row in ratings])
    assert server.predicted(me, "i3")["rating"] == 1.3
    stored = server.predicted(me, "i27")["predicted_rating"]
    assert stored == pytest.approx(visitor[1]["predicted_rating"], abs=0.05)
